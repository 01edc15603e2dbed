#include "task/dataset.h"

#include <string.h>

#include "base/parallel.h"

enum {
    /* An elementwise task is worked through in slices that stay in the cache. A stored seed
     * replays its inputs only for as long as this stays the same. */
    SLICE_LENGTH = 4096,
    JOB_LENGTH = 64 * SLICE_LENGTH,
    /* A smaller size can multiply an honest difference, such as anti-aliasing makes. */
    NEAR_TOLERANCES = 4,
};

/* One pass over the whole dataset, on all cores. */
typedef struct Pass Pass;

/* Works on the elements from an index on, up to JOB_LENGTH of each buffer. */
typedef bool PassJob(Pass *pass, size_t from, GError **error);

struct Pass {
    Dataset *dataset;
    PassJob *job;
    GMutex lock;
    Difference differences[CLG_MAX_TASK_BUFFERS];
};

static bool run_job(size_t index, void *context, GError **error)
{
    Pass *pass = context;
    return pass->job(pass, index * JOB_LENGTH, error);
}

static bool pass_run(Pass *pass, GError **error)
{
    const Subject *subject = &pass->dataset->subject;
    size_t longest = 1;
    FOR_BUFFERS (b, subject)
        longest = MAX(longest, subject->problem->lengths[b]);
    return parallel_try((longest - 1) / JOB_LENGTH + 1, run_job, pass, error);
}

/* How many of a buffer's elements there are from an index on, up to most. */
static size_t length_from(const Dataset *dataset, int buffer, size_t from, size_t most)
{
    const size_t length = dataset->regions[buffer]->length;
    return from < length ? MIN(length - from, most) : 0;
}

static void poison_outputs(const Dataset *dataset, size_t from, size_t most)
{
    FOR_BUFFERS (b, &dataset->subject)
        if (!subject_is_input(&dataset->subject, b) && length_from(dataset, b, from, most))
            region_poison(dataset->regions[b]->data + from, length_from(dataset, b, from, most));
}

/* Makes it the slice that starts at from, unless that is past the end. */
static bool select_slice(Slice *slice, const Dataset *dataset, size_t from)
{
    slice->seed = clg_stream(dataset->seed, from / SLICE_LENGTH);
    slice_resize(slice, length_from(dataset, 0, from, SLICE_LENGTH));
    return slice->lengths[0];
}

static bool generate_slices(Pass *pass, size_t from, GError **error)
{
    const Dataset *dataset = pass->dataset;
    Slice slice = {.subject = &dataset->subject};
    for (size_t at = from; at < from + JOB_LENGTH && select_slice(&slice, dataset, at);
         at += SLICE_LENGTH) {
        FOR_BUFFERS (b, slice.subject)
            slice.buffers[b] = dataset->regions[b]->data + at;
        if (!reference_guard(slice_generate, &slice, error))
            return false;
        poison_outputs(dataset, at, SLICE_LENGTH);
    }
    return true;
}

static bool copy_solution(Pass *pass, size_t from, GError **error G_GNUC_UNUSED)
{
    const Dataset *dataset = pass->dataset;
    FOR_BUFFERS (b, &dataset->subject) {
        const size_t length = length_from(dataset, b, from, JOB_LENGTH);
        if (length && subject_is_input(&dataset->subject, b))
            memcpy(dataset->regions[b]->data + from,
                   (guint32 *)dataset->solution->buffers[b] + from, length * sizeof(guint32));
    }
    poison_outputs(dataset, from, JOB_LENGTH);
    return true;
}

/* Holds up to most elements of each buffer, from an index on, against the slice's from start on. */
static void compare_part(Pass *pass, size_t from, size_t most, const Slice *slice, size_t start)
{
    FOR_BUFFERS (b, slice->subject) {
        const size_t length = length_from(pass->dataset, b, from, most);
        if (length == 0)
            continue;
        guint32 *actual = pass->dataset->regions[b]->data + from;
        const Difference difference = slice_compare(slice, b, start, actual, length);
        if (difference.count == 0)
            continue;
        if (subject_is_input(slice->subject, b))
            memcpy(actual, (guint32 *)slice->buffers[b] + start, length * sizeof *actual);
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pass->lock);
        compare_merge(&pass->differences[b], &difference, from);
    }
}

static bool check_slices(Pass *pass, size_t from, GError **error)
{
    const Dataset *dataset = pass->dataset;
    g_autoptr(Slice) slice = slice_new(&dataset->subject, SLICE_LENGTH);
    for (size_t at = from; at < from + JOB_LENGTH && select_slice(slice, dataset, at);
         at += SLICE_LENGTH) {
        if (!reference_guard(slice_solve, slice, error))
            return false;
        compare_part(pass, at, SLICE_LENGTH, slice, 0);
        poison_outputs(dataset, at, SLICE_LENGTH);
    }
    return true;
}

static bool poison(Pass *pass, size_t from, GError **error G_GNUC_UNUSED)
{
    poison_outputs(pass->dataset, from, JOB_LENGTH);
    return true;
}

static bool check_solution(Pass *pass, size_t from, GError **error G_GNUC_UNUSED)
{
    compare_part(pass, from, JOB_LENGTH, pass->dataset->solution, from);
    return true;
}

Dataset *dataset_new(const Reference *reference, const Problem *problem, bool flushes_denormals,
                     GError **error)
{
    g_autoptr(Dataset) dataset = g_new(Dataset, 1);
    *dataset = (Dataset){.subject = {reference, problem, flushes_denormals}};
    FOR_BUFFERS (b, &dataset->subject)
        if (!(dataset->regions[b] = region_new(problem->lengths[b], b, error)))
            return NULL;
    return g_steal_pointer(&dataset);
}

static bool fill(Dataset *dataset, PassJob *job, GError **error)
{
    FOR_BUFFERS (b, &dataset->subject)
        region_poison_guards(dataset->regions[b]);
    return pass_run(&(Pass){.dataset = dataset, .job = job}, error);
}

void dataset_load(Dataset *dataset, Slice *solution)
{
    g_autoptr(Slice) earlier G_GNUC_UNUSED = dataset->solution;
    dataset->solution = slice_ref(solution);
    fill(dataset, copy_solution, NULL);
}

bool dataset_generate(Dataset *dataset, guint64 seed, GError **error)
{
    dataset->seed = seed;
    if (subject_is_elementwise(&dataset->subject))
        return fill(dataset, generate_slices, error);
    g_autoptr(Slice) solution = slice_new_whole(&dataset->subject, seed);
    if (!reference_guard(slice_generate, solution, error))
        return false;
    dataset_load(dataset, solution);
    return true;
}

bool dataset_restore(Dataset *dataset, GError **error)
{
    if (subject_is_elementwise(&dataset->subject))
        return fill(dataset, generate_slices, error);
    return !dataset->solution || fill(dataset, copy_solution, error);
}

void dataset_poison(Dataset *dataset)
{
    pass_run(&(Pass){.dataset = dataset, .job = poison}, NULL);
}

static BufferElement element_of(const Dataset *dataset, int buffer, double index)
{
    BufferElement element = {.index = index, .length = dataset->regions[buffer]->length};
    SET_TEXT(element.buffer, subject_buffer(&dataset->subject, buffer)->name);
    return element;
}

static BufferValue value_of(const clg_task_buffer *buffer, guint32 bits)
{
    g_autofree char *text = compare_format(buffer->type, bits);
    BufferValue value = {0};
    SET_TEXT(value.buffer, buffer->name);
    SET_TEXT(value.text, text);
    return value;
}

static bool is_close_to_model(const Dataset *dataset, int buffer, const Difference *difference,
                              double tolerances)
{
    const Subject *subject = &dataset->subject;
    return subject->reference->is_close && !difference->unwritten &&
           subject->reference->is_close(&subject->problem->shape, dataset->regions[buffer]->data,
                                        tolerances);
}

void dataset_add_wrong(const Dataset *dataset, int buffer, const Difference *how, CaseResult *found)
{
    const Subject *subject = &dataset->subject;
    WrongOutput *wrong = &found->wrong;
    *wrong =
        (WrongOutput){element_of(dataset, buffer, how->first), .count = how->count,
                      .unwritten = how->unwritten, .slack = how->slack,
                      .is_near_model = is_close_to_model(dataset, buffer, how, NEAR_TOLERANCES)};
    SET_TEXT(wrong->expected, value_of(subject_buffer(subject, buffer), how->expected).text);
    if (how->actual != REGION_POISON)
        SET_TEXT(wrong->actual, value_of(subject_buffer(subject, buffer), how->actual).text);
    FOR_BUFFERS (b, subject)
        if (subject_is_elementwise(subject) && subject_is_input(subject, b))
            wrong->inputs[b] =
                value_of(subject_buffer(subject, b), dataset->regions[b]->data[how->first]);
}

bool dataset_check(Dataset *dataset, CaseResult *found, GError **error)
{
    Slice *solution = dataset->solution;
    Pass pass = {.dataset = dataset, .job = solution ? check_solution : check_slices};
    if ((solution && !solution->has_answer && !reference_guard(slice_expect, solution, error)) ||
        !pass_run(&pass, error))
        return false;
    /* Backwards, so that the first buffer's finding is the one that stays. */
    for (int b = dataset->subject.reference->buffer_count - 1; b >= 0; b--) {
        const Difference *difference = &pass.differences[b];
        if (difference->count && subject_is_input(&dataset->subject, b))
            found->changed_input = element_of(dataset, b, difference->first);
        else if (difference->count && !is_close_to_model(dataset, b, difference, 1))
            dataset_add_wrong(dataset, b, difference, found);
        gint64 index = 0;
        if (region_find_overrun(dataset->regions[b], &index))
            found->overrun = element_of(dataset, b, index);
    }
    return true;
}

guint64 dataset_seed(const char *secret, const char *purpose, guint64 index)
{
    g_autofree char *text = g_strdup_printf("%s %" G_GUINT64_FORMAT " %s", purpose, index, secret);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    hash[16] = '\0';
    return g_ascii_strtoull(hash, NULL, 16);
}

void dataset_free(Dataset *dataset)
{
    g_clear_pointer(&dataset->solution, slice_unref);
    FOR_BUFFERS (b, &dataset->subject)
        g_clear_pointer(&dataset->regions[b], region_free);
    g_free(dataset);
}
