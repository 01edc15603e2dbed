#include "record/buffer_mapping.h"

#include <math.h>

enum {
    MAX_CANDIDATES = 12,
    MAX_PERMUTED_INPUTS = 4,
    DRIVERS_GROUP = 256
};

typedef struct {
    const Pass *pass;
    const clg_task *task;
    const clg_shape *model;
    guint buffer_count, size_count, input_count;
    const PassBuffer *bound[CLG_MAX_TASK_BUFFERS]; /* For each of the task's buffers. */
    const PassBuffer *inputs[CLG_MAX_BUFFERS];
    uint64_t choices[MAX_CANDIDATES]; /* For the sizes. */
    guint grading_count;
    guint step_count;
    GArray *mappings;
} Matcher;

static const PassBuffer *pass_buffer(const Pass *pass, guint index)
{
    return &g_array_index(pass->buffers, PassBuffer, index);
}

static const clg_step *pass_step(const Pass *pass, guint index)
{
    return &((const PassStep *)pass->steps->pdata[index])->step;
}

static uint64_t bound_bytes(const Matcher *matcher, guint index)
{
    const PassBuffer *buffer = matcher->bound[index];
    if (matcher->task->buffers[index].role == CLG_OUTPUT)
        return buffer->read_bytes;
    return buffer->sent_bytes ? buffer->sent_bytes : buffer->filled_bytes;
}

/* The inputs are the buffers that have just got the host's data. Failing that: a pass may work in
 * place, reuse what was sent earlier, or test with constants, which look like fills. */
static bool find_inputs(Matcher *matcher)
{
    enum {
        WITH_ANSWERS = 1,
        WITH_STALE = 2,
        WITH_FILLS = 4,
        RULES = 8
    };
    const Pass *pass = matcher->pass;
    for (int rule = 0; rule < RULES; rule++) {
        guint count = 0;
        for (guint i = 0; i < pass->buffers->len; i++) {
            const PassBuffer *buffer = pass_buffer(pass, i);
            const bool sent = buffer->sent_bytes && (rule & WITH_STALE || !buffer->is_stale);
            const bool filled =
                rule & WITH_FILLS &&
                buffer->filled_bytes == buffer->object->creation->record.transfer.bytes;
            if ((sent || filled) && (rule & WITH_ANSWERS || !buffer->read_bytes))
                matcher->inputs[count++] = buffer;
        }
        if (count == matcher->input_count)
            return true;
    }
    return false;
}

static bool bind_outputs(Matcher *matcher)
{
    guint next = 0;
    for (guint i = 0; i <= matcher->buffer_count; i++) {
        while (next < matcher->pass->buffers->len && !pass_buffer(matcher->pass, next)->read_bytes)
            next++;
        const bool any_left = next < matcher->pass->buffers->len;
        if (i == matcher->buffer_count)
            return !any_left;
        if (matcher->task->buffers[i].role != CLG_OUTPUT)
            continue;
        if (!any_left)
            break;
        matcher->bound[i] = pass_buffer(matcher->pass, next++);
    }
    return false;
}

static void add_candidate(Matcher *matcher, uint64_t value)
{
    for (guint i = 0; i < matcher->grading_count; i++)
        if (matcher->choices[i] == value)
            return;
    if (value > 0 && value <= UINT32_MAX && matcher->grading_count < MAX_CANDIDATES)
        matcher->choices[matcher->grading_count++] = value;
}

/* Sizes are most often arguments. Failing that, they follow from the buffers or the range. */
static void collect_candidates(Matcher *matcher, bool from_arguments)
{
    matcher->grading_count = 0;
    for (guint i = 0; i < matcher->pass->buffers->len && !from_arguments; i++) {
        const PassBuffer *buffer = pass_buffer(matcher->pass, i);
        const uint64_t length = MAX(buffer->sent_bytes, buffer->read_bytes) / sizeof(uint32_t);
        add_candidate(matcher, length);
        add_candidate(matcher, (uint64_t)sqrt((double)length));
    }
    for (guint i = 0; i < matcher->pass->steps->len; i++) {
        const clg_step *step = pass_step(matcher->pass, i);
        for (guint j = 0; step->kind == CLG_LAUNCH && j < step->argument_count; j++)
            if (step->arguments[j].kind == CLG_INTEGER)
                add_candidate(matcher, step->arguments[j].value);
        for (guint j = 0; j < G_N_ELEMENTS(step->global.size) && !from_arguments; j++)
            add_candidate(matcher, step->global.size[j]);
    }
}

/* Whether the program's buffer can be the task's own. If not it becomes scratch, with a copy. */
static bool stands_for(const Matcher *matcher, guint index, guint launches)
{
    const PassBuffer *buffer = matcher->bound[index];
    const Record *creation = &buffer->object->creation->record;
    if (creation->transfer.bytes != bound_bytes(matcher, index))
        return false;
    if (matcher->task->buffers[index].role == CLG_OUTPUT)
        return true;
    /* The task's inputs must stay as they are, and a later launch may use this one as scratch. */
    return !buffer->read_bytes && (launches == 1 || creation->transfer.flags & TRANSFER_READ_ONLY);
}

typedef struct {
    clg_plan *plan;
    GHashTable *indices; /* RecordedObject -> its index in the plan, plus one. */
} Builder;

static clg_argument place_of(const Builder *builder, const void *object)
{
    const size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(builder->indices, object));
    if (place == 0)
        return (clg_argument){0};
    return clg_make_argument(CLG_BUFFER, builder->plan->buffers[place - 1].name, place - 1);
}

static void place_buffers(const Matcher *matcher, Builder *builder)
{
    guint launches = 0;
    for (guint i = 0; i < matcher->step_count; i++)
        launches += pass_step(matcher->pass, i)->kind != CLG_FILL;
    clg_plan *plan = builder->plan;
    plan->task_buffer_count = plan->buffer_count = matcher->buffer_count;
    for (guint i = 0; i < matcher->buffer_count; i++) {
        g_strlcpy(plan->buffers[i].name, matcher->task->buffers[i].name, CLG_MAX_LABEL);
        plan->buffers[i].bytes = bound_bytes(matcher, i);
        if (stands_for(matcher, i, launches))
            g_hash_table_insert(builder->indices, (void *)matcher->bound[i]->object,
                                GSIZE_TO_POINTER(i + 1));
    }
    for (guint i = 0; i < matcher->pass->buffers->len; i++) {
        const RecordedObject *object = pass_buffer(matcher->pass, i)->object;
        if (g_hash_table_contains(builder->indices, object))
            continue;
        const clg_argument scratch = clg_scratch(plan, object->creation->record.transfer.bytes);
        g_hash_table_insert(builder->indices, (void *)object, GSIZE_TO_POINTER(scratch.value + 1));
    }
}

static void copy_across(const Matcher *matcher, Builder *builder, clg_role role)
{
    for (guint i = 0; i < matcher->buffer_count; i++) {
        const clg_argument own = clg_buffer(builder->plan, matcher->task->buffers[i].name);
        const clg_argument theirs = place_of(builder, matcher->bound[i]->object);
        if (matcher->task->buffers[i].role != role || theirs.value == i)
            continue;
        clg_copy(builder->plan, role == CLG_INPUT ? theirs : own, 0,
                 role == CLG_INPUT ? own : theirs, 0, bound_bytes(matcher, i));
    }
}

/* Where the program leaves the group size to the driver, any that divides the range is right. */
static void choose_group(clg_step *step)
{
    uint64_t room = DRIVERS_GROUP;
    for (size_t i = 0; i < G_N_ELEMENTS(step->local.size) && step->global.size[i]; i++) {
        uint64_t size = room;
        while (step->global.size[i] % size != 0)
            size--;
        step->local.size[i] = size;
        room /= size;
    }
}

static void add_step(const Matcher *matcher, Builder *builder, clg_step step)
{
    if (step.kind == CLG_LAUNCH && step.local.size[0] == 0)
        choose_group(&step);
    for (guint i = 0; i < step.argument_count; i++)
        if (step.arguments[i].kind == CLG_BUFFER)
            step.arguments[i] = place_of(builder, GSIZE_TO_POINTER(step.arguments[i].value));
    const clg_argument *target = &step.arguments[0];
    const bool fills_input = step.kind == CLG_FILL && target->value < matcher->buffer_count &&
                             matcher->task->buffers[target->value].role == CLG_INPUT;
    if (!fills_input && (step.kind != CLG_FILL || target->kind == CLG_BUFFER))
        clg_add_step(builder->plan, &step);
}

void replay_add_options(clg_plan *plan, const char *options)
{
    g_autofree char *bounded = g_strndup(options ?: "", 2 * CLG_MAX_OPTIONS);
    g_autoptr(GRegex) gap = g_regex_new("(?<=^-[DI]|\\s-[DI])\\s+", G_REGEX_RAW, 0, NULL);
    g_autofree char *joined = g_regex_replace_literal(gap, bounded, -1, 0, "", 0, NULL);
    g_auto(GStrv) words = g_strsplit_set(joined, " \t\n", -1);
    for (char **word = words; *word; word++)
        if (!g_regex_match_simple("^(-I.*|-w|-g|-Werror|-cl-kernel-arg-info|-cl-nv-verbose)?$",
                                  *word, G_REGEX_RAW, 0))
            clg_option(plan, *word);
}

static GBytes *build_plan(const Matcher *matcher)
{
    const size_t room = matcher->step_count + matcher->buffer_count;
    g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
    Builder builder = {g_malloc0(sizeof(clg_plan) + room * sizeof(clg_step)), indices};
    place_buffers(matcher, &builder);

    guint next = 0;
    for (; pass_step(matcher->pass, next)->kind == CLG_FILL; next++)
        add_step(matcher, &builder, *pass_step(matcher->pass, next));
    copy_across(matcher, &builder, CLG_INPUT);
    for (; next < matcher->step_count; next++)
        add_step(matcher, &builder, *pass_step(matcher->pass, next));
    copy_across(matcher, &builder, CLG_OUTPUT);

    replay_add_options(builder.plan, matcher->pass->first_launch->object->program->options);
    return g_bytes_new_take(builder.plan,
                            sizeof(clg_plan) + builder.plan->step_count * sizeof(clg_step));
}

static void try_sizes(Matcher *matcher, clg_shape *shape, guint chosen)
{
    for (guint i = 0; chosen < matcher->size_count && i < matcher->grading_count; i++) {
        shape->size[chosen] = matcher->choices[i];
        try_sizes(matcher, shape, chosen + 1);
    }
    /* Past 2^60 the task's arithmetic could wrap round and match by accident. */
    if (chosen < matcher->size_count || matcher->mappings->len == MAX_BUFFER_MAPPINGS ||
        replay_size(matcher->task, shape) > 0x1p60)
        return;
    for (guint i = 0; i < matcher->buffer_count; i++)
        if (matcher->task->length(shape, i) * sizeof(uint32_t) != bound_bytes(matcher, i))
            return;
    g_array_append_vals(matcher->mappings, &(BufferMapping){*shape, build_plan(matcher)}, 1);
}

static void try_binding(Matcher *matcher)
{
    for (guint i = 0, next = 0; i < matcher->buffer_count; i++)
        if (matcher->task->buffers[i].role == CLG_INPUT)
            matcher->bound[i] = matcher->inputs[next++];
    clg_shape shape = *matcher->model;
    const guint before = matcher->mappings->len;
    for (int round = 0; round < 2 && matcher->mappings->len == before; round++) {
        collect_candidates(matcher, round == 0);
        try_sizes(matcher, &shape, 0);
    }
}

static void try_input_orders(Matcher *matcher, guint fixed)
{
    if (fixed + 1 >= matcher->input_count || matcher->input_count > MAX_PERMUTED_INPUTS) {
        try_binding(matcher);
        return;
    }
    for (guint i = fixed; i < matcher->input_count; i++) {
        const PassBuffer *first = matcher->inputs[fixed], *other = matcher->inputs[i];
        matcher->inputs[fixed] = other;
        matcher->inputs[i] = first;
        try_input_orders(matcher, fixed + 1);
        matcher->inputs[fixed] = first;
        matcher->inputs[i] = other;
    }
}

/* A plan has one set of build options. */
static const RecordedCall *launch_with_other_options(const Pass *pass)
{
    const char *options = pass->first_launch->object->program->options;
    if (options && strlen(options) >= CLG_MAX_OPTIONS - 1)
        return pass->first_launch;
    for (guint i = 0; i < pass->steps->len; i++) {
        const PassStep *step = pass->steps->pdata[i];
        if (step->program && g_strcmp0(step->program->options, options) != 0)
            return step->call;
    }
    return NULL;
}

static void reading_clear(void *mapping)
{
    g_bytes_unref(((BufferMapping *)mapping)->plan);
}

GArray *buffer_mappings_find(const Pass *pass, const clg_task *task, const clg_shape *model,
                             Obstacle *obstacle)
{
    Matcher matcher = {
        .pass = pass, .task = task, .model = model, .size_count = replay_size_count(task)};
    matcher.mappings = g_array_new(FALSE, FALSE, sizeof(BufferMapping));
    g_array_set_clear_func(matcher.mappings, reading_clear);
    while (matcher.buffer_count < CLG_MAX_TASK_BUFFERS && task->buffers[matcher.buffer_count].name)
        matcher.input_count += task->buffers[matcher.buffer_count++].role == CLG_INPUT;

    const guint max_steps = CLG_MAX_STEPS - CLG_MAX_TASK_BUFFERS;
    matcher.step_count = pass_single_lap(pass);
    const RecordedCall *odd_launch = launch_with_other_options(pass);
    if (odd_launch || matcher.step_count > max_steps) {
        *obstacle = odd_launch ? (Obstacle){OBSTACLE_UNDESCRIBED, odd_launch}
                               : (Obstacle){OBSTACLE_TOO_LONG, pass->first_launch};
        return matcher.mappings;
    }
    if (bind_outputs(&matcher) && find_inputs(&matcher)) {
        try_input_orders(&matcher, 0);
        if (matcher.step_count < pass->steps->len && pass->steps->len <= max_steps) {
            matcher.step_count = pass->steps->len;
            try_input_orders(&matcher, 0);
        }
    }
    if (matcher.mappings->len == 0)
        *obstacle = (Obstacle){OBSTACLE_BUFFERS, pass->first_launch};
    return matcher.mappings;
}

guint replay_size_count(const clg_task *task)
{
    guint count = 0;
    while (count < CLG_MAX_SIZES && task->size_names[count])
        count++;
    return count;
}

double replay_size(const clg_task *task, const clg_shape *shape)
{
    double size = 1;
    for (guint i = 0; i < replay_size_count(task); i++)
        size *= (double)shape->size[i];
    return size;
}
