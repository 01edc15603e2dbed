#include "task/input_sizes.h"

#include "base/error.h"
#include "task/reference.h"

enum {
    MOST_PER_ELEMENT = 32, /* A size may count bits. */
};

typedef struct {
    const clg_task *task;
    const guint64 *lengths;
    GArray *guesses; /* guint64 */
    clg_shape found;
    int solutions, unclear_size;
} Search;

int input_sizes_of_row(const clg_task *task, int buffer)
{
    int size = (int)reference_size_count(task) - 1;
    while (size >= 0 && g_strcmp0(task->size_names[size], task->row_sizes[buffer]) != 0)
        size--;
    return size;
}

static void add_guess(GArray *guesses, guint64 guess)
{
    FOR_VALUES (const guint64, earlier, guesses)
        if (*earlier == guess)
            return;
    if (guess)
        g_array_append_val(guesses, guess);
}

/* By bisection, with the other unknown sizes at 1. */
static guint64 size_that_reaches(const clg_task *task, const clg_shape *known, int size, int buffer,
                                 guint64 length)
{
    clg_shape shape = *known;
    for (guint i = 0; i < reference_size_count(task); i++)
        shape.size[i] = MAX(shape.size[i], 1);
    guint64 low = 1, high = MOST_PER_ELEMENT * length;
    while (low < high) {
        shape.size[size] = (low + high) / 2;
        if (task->length(&shape, buffer) >= length)
            high = shape.size[size];
        else
            low = shape.size[size] + 1;
    }
    return low;
}

static void try_shape(Search *search, const clg_shape *shape)
{
    for (int b = 0; b < CLG_MAX_TASK_BUFFERS; b++)
        if (search->lengths[b] && search->task->length(shape, b) != search->lengths[b])
            return;
    for (int i = CLG_MAX_SIZES - 1; search->solutions && i >= 0; i--)
        if (shape->size[i] != search->found.size[i])
            search->unclear_size = i;
    search->found = *shape;
    search->solutions++;
}

static void try_guesses(Search *search, const clg_shape *known)
{
    const int count = reference_size_count(search->task);
    guint64 combinations = 1;
    for (int i = 0; i < count; i++)
        combinations *= known->size[i] ? 1 : search->guesses->len;
    for (guint64 combination = 0; combination < combinations; combination++) {
        clg_shape shape = *known;
        guint64 rest = combination;
        for (int i = 0; i < count; i++) {
            if (known->size[i])
                continue;
            shape.size[i] = g_array_index(search->guesses, guint64, rest % search->guesses->len);
            rest /= search->guesses->len;
        }
        try_shape(search, &shape);
    }
}

static bool refuse_lengths(const Search *search, const clg_shape *known, GError **error)
{
    g_autoptr(GString) facts = g_string_new(NULL);
    for (int b = 0; b < CLG_MAX_TASK_BUFFERS; b++)
        if (search->lengths[b])
            g_string_append_printf(facts, ", %s has %" G_GUINT64_FORMAT,
                                   search->task->buffers[b].name, search->lengths[b]);
    for (int i = 0; i < CLG_MAX_SIZES; i++)
        if (known->size[i])
            g_string_append_printf(facts, ", %s is %" G_GUINT64_FORMAT, search->task->size_names[i],
                                   known->size[i]);
    return error_set(error, ERROR_USAGE, "the numbers of values do not fit together:%s",
                     facts->str + 1);
}

bool input_sizes_solve(const clg_task *task, const guint64 *lengths, clg_shape *shape,
                       GError **error)
{
    g_autoptr(GArray) guesses = g_array_new(false, false, sizeof(guint64));
    /* With both, a size that no length depends on shows as unclear. */
    add_guess(guesses, 1);
    add_guess(guesses, 2);
    for (int b = 0; b < CLG_MAX_TASK_BUFFERS; b++) {
        for (guint i = 0; lengths[b] && i < reference_size_count(task); i++)
            add_guess(guesses,
                      shape->size[i] ? 0 : size_that_reaches(task, shape, i, b, lengths[b]));
    }
    Search search = {.task = task, .lengths = lengths, .guesses = guesses};
    try_guesses(&search, shape);
    if (search.solutions == 0)
        return refuse_lengths(&search, shape, error);
    if (search.solutions > 1)
        return error_set(error, ERROR_USAGE,
                         "%1$s does not follow from the values: add a line such as \"%1$s = 4\"",
                         task->size_names[search.unclear_size]);
    *shape = search.found;
    return true;
}
