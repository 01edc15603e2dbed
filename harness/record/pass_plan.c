#include "record/pass_plan.h"

#include "base/text.h"
#include "job/conversion.h"
#include "job/plan.h"

enum {
    DRIVERS_GROUP = 256,
    MAX_CONSTANT_RUNS = 32,
    MAX_TABLE_RUNS = CLG_MAX_STEPS / 2, /* In all of a plan's uploads. */
    FEW_HOST_WORDS = 256,
    MAX_PROGRAMS = 16,
    MAX_OPTION_BYTES = 16 << 10,
};

typedef struct {
    const clg_task *task;
    const Binding *binding;
    clg_plan *plan;
    PassPlan *made;
    GHashTable *indices; /* RecordedObject -> its index in the plan, plus one. */
    GPtrArray *programs; /* RecordedObject */
    guint64 *table_runs; /* How many more may be added. */
    bool keeps_inputs;   /* They are a model's, which the program has itself. */
} Builder;

static bool is_input(const Builder *builder, const Link *link)
{
    return builder->task->buffers[link->buffer].role == CLG_INPUT;
}

static clg_argument plan_buffer(const Builder *builder, guint index)
{
    const char *name = index < CLG_MAX_BUFFERS ? builder->plan->buffers[index].name : "";
    return clg_make_argument(CLG_BUFFER, name, index);
}

static clg_argument place_of(const Builder *builder, const RecordedObject *buffer)
{
    gsize place = GPOINTER_TO_SIZE(g_hash_table_lookup(builder->indices, buffer));
    if (place == 0) {
        place = clg_scratch(builder->plan, recording_buffer_bytes(buffer)).value + 1;
        g_hash_table_insert(builder->indices, (void *)buffer, GSIZE_TO_POINTER(place));
    }
    return plan_buffer(builder, place - 1);
}

/* Whether the program's buffer can be the task's own. If not it becomes scratch, with a copy. */
static bool stands_for(const Builder *builder, const Link *link, guint device_steps)
{
    const RecordedObject *buffer = step_buffer(link->transfer, 0);
    if (!conversion_is_copy(link->mode) || recording_buffer_bytes(buffer) != link->bytes ||
        builder->plan->buffers[link->buffer].bytes != link->bytes)
        return false;
    const Binding *binding = builder->binding;
    for (const Link *other = binding->links; other < binding->links + binding->link_count; other++)
        if (other != link && step_buffer(other->transfer, 0) == buffer && is_input(builder, link))
            return false;
    /* The task's inputs must stay as they are, and a later launch may use this one as scratch. */
    return !is_input(builder, link) || device_steps == 1 ||
           buffer->creation->record.transfer.flags & TRANSFER_READ_ONLY;
}

static void add_conversion(const Builder *builder, const Link *link, clg_argument theirs,
                           guint64 offset)
{
    const clg_argument ours = plan_buffer(builder, link->buffer);
    const clg_argument mode = clg_integer("mode", (gint64)link->mode);
    const guint64 input_bytes = link->mode & CONVERSION_TO_WIDE ? link->bytes / 2 : link->bytes;
    clg_add_step(
        builder->plan,
        is_input(builder, link)
            ? &(clg_step){CLG_CONVERT, 3, .to_offset = offset, .from_offset = link->task_offset,
                          .bytes = input_bytes, .arguments = {theirs, ours, mode}}
            : &(clg_step){CLG_CONVERT, 3, .to_offset = link->task_offset, .from_offset = offset,
                          .bytes = link->bytes, .arguments = {ours, theirs, mode}});
}

/* The host's own values go in as fills. They are the same for the secret inputs, so they cannot
 * carry the answer. Returns whether they surely hold for the replay's inputs, as a few settings or
 * guard words do. A table is added too if there is room, but it may follow from the inputs. */
static bool add_constants(const Builder *builder, const Step *upload, clg_argument target)
{
    const clg_step *step = &upload->step;
    g_autofree guint32 *words = transfer_data(upload->call, step->bytes);
    const guint64 length = step->bytes / sizeof *words;
    guint runs = 1;
    for (guint64 i = 1; words && i < length; i++)
        runs += words[i] != words[i - 1];
    const bool is_table = runs > MAX_CONSTANT_RUNS;
    if (!words || (is_table && runs > *builder->table_runs) ||
        (step->to_offset | step->bytes) % sizeof *words)
        return false;
    *builder->table_runs -= is_table ? runs : 0;
    for (guint64 start = 0, end = 1; start < length; end++)
        if (end == length || words[end] != words[start]) {
            clg_fill(builder->plan, target, step->to_offset + start * sizeof *words,
                     (end - start) * sizeof *words, words[start]);
            start = end;
        }
    return !is_table || builder->keeps_inputs;
}

static void add_host_write(const Builder *builder, const Step *write)
{
    const clg_step *step = &write->step;
    const clg_argument target = place_of(builder, step_buffer(write, 0));
    const Link *link = binding_link_for(builder->binding, write);
    if (target.value < builder->plan->task_buffer_count &&
        builder->task->buffers[target.value].role == CLG_INPUT)
        return;
    if (link) {
        const guint64 padding = (step->bytes - link->bytes) / sizeof(guint32) * sizeof(guint32);
        if (padding)
            clg_fill(builder->plan, target, step->to_offset + link->bytes, padding,
                     write->call->record.transfer.pattern);
        add_conversion(builder, link, target, step->to_offset);
    } else if (step->kind == CLG_FILL) {
        clg_fill(builder->plan, target, step->to_offset, step->bytes, step->arguments[1].value);
    } else if (!add_constants(builder, write, target)) {
        builder->made->foreign = builder->made->foreign ?: write->call;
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

static bool mentions(const char *source, const char *name)
{
    for (const char *at = source; *name && (at = strstr(at, name)); at++)
        if (at > source && !g_ascii_isalnum(at[-1]) && at[-1] != '_' &&
            at[strlen(name) + strspn(at + strlen(name), " \t\r\n")] == '(')
            return true;
    return false;
}

static void find_kernel(const Builder *builder, const RecordedObject *program, clg_step *launch)
{
    guint index;
    if (!g_ptr_array_find(builder->programs, program, &index)) {
        index = builder->programs->len;
        g_ptr_array_add(builder->programs, (void *)program);
        pass_plan_add_program(&builder->made->programs, builder->plan, program->creation->text,
                              program->options);
    }
    ProgramOrigin *origins = builder->made->programs.items;
    for (guint earlier = 0; earlier < index; earlier++) {
        if (!mentions(origins[earlier].source, launch->kernel))
            continue;
        g_autofree char *name =
            g_strdup_printf("%.112s" PASS_PLAN_RENAMED "%u", launch->kernel, index + 1);
        g_autofree char *line = g_strdup_printf("#define %s %s\n", launch->kernel, name);
        g_autofree char *macros = origins[index].macros;
        origins[index].macros = g_strconcat(macros, strstr(macros, line) ? "" : line, NULL);
        g_strlcpy(launch->kernel, name, sizeof launch->kernel);
        break;
    }
}

static void add_device_step(const Builder *builder, const Step *recorded)
{
    clg_step step = recorded->step;
    if (step.kind == CLG_LAUNCH)
        find_kernel(builder, recorded->program, &step);
    if (step.kind == CLG_LAUNCH && step.local.size[0] == 0)
        choose_group(&step);
    for (guint i = 0; i < step.argument_count; i++)
        if (step_buffer(recorded, i)) {
            step.arguments[i] = place_of(builder, step_buffer(recorded, i));
            step.arguments[i].offset = recorded->step.arguments[i].offset;
        }
    clg_add_step(builder->plan, &step);
}

void pass_plan_add_program(ProgramOrigins *programs, clg_plan *plan, const char *source,
                           const char *options)
{
    g_autofree char *bounded = g_strndup(options ?: "", MAX_OPTION_BYTES);
    g_auto(GStrv) words = NULL;
    GString *macros = g_string_new(NULL);
    g_shell_parse_argv(bounded, NULL, &words, NULL);
    for (char **word = words; word && *word; word++) {
        const bool has_value = g_str_has_prefix(*word, "-D") || g_str_has_prefix(*word, "-I");
        const bool defines = has_value && (*word)[1] == 'D';
        char *value = !has_value ? NULL : (*word)[2] || !word[1] ? *word + 2 : *++word;
        if (defines) {
            const int length = (int)strcspn(g_strdelimit(value, "\r\n", ' '), "=");
            g_string_append_printf(macros, "#define %.*s %s\n", length, value,
                                   value[length] ? value + length + 1 : "1");
        } else if (!has_value && !strstr(plan->options, *word) &&
                   !text_has_match(
                       *word, "^(-w|-g|-Werror|-cl-(kernel-arg-info|nv-verbose|opt-disable))$")) {
            clg_option(plan, *word);
        }
    }
    /* One byte more than the limit is enough to be refused for it. */
    *LIST_ADD(*programs) = (ProgramOrigin){.source = g_strndup(source, SOURCE_MAX_BYTES + 1),
                                           .macros = g_string_free(macros, false)};
}

static void place_task_buffers(const Builder *builder, guint device_steps)
{
    const Binding *binding = builder->binding;
    for (const Link *link = binding->links; link < binding->links + binding->link_count; link++)
        if (stands_for(builder, link, device_steps))
            g_hash_table_insert(builder->indices, (void *)step_buffer(link->transfer, 0),
                                GSIZE_TO_POINTER(link->buffer + 1));
}

static bool is_within_limits(const Builder *builder)
{
    return builder->plan->step_count <= CLG_MAX_STEPS &&
           builder->plan->buffer_count <= CLG_MAX_BUFFERS && builder->programs->len <= MAX_PROGRAMS;
}

/* Each fill, and each different number that a launch is given. */
static guint64 count_host_words(const clg_plan *plan)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_int64_hash, g_int64_equal);
    guint64 fills = 0;
    for (const clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        fills += step->kind == CLG_FILL;
        for (guint i = 0; step->kind == CLG_LAUNCH && i < step->argument_count; i++)
            for (guint w = 0; step->arguments[i].kind == CLG_INTEGER && w <= CLG_MORE_WORDS; w++)
                g_hash_table_add(numbers, (void *)(w ? &step->arguments[i].more[w - 1]
                                                     : &step->arguments[i].value));
    }
    return fills + g_hash_table_size(numbers);
}

/* A model's inputs are no secret, so then the host's values must be too few to be the answer. */
static guint64 allowed_host_words(const Reference *reference, const Problem *problem)
{
    return reference->is_close
               ? MAX(problem->lengths[reference->buffer_count - 1] / ANSWER_BYTES_PER_HOST_BYTE,
                     FEW_HOST_WORDS)
               : G_MAXUINT64;
}

bool pass_plan_make(const Reference *reference, const Binding *binding, const GPtrArray *steps,
                    PassPlan *made)
{
    Problem problem = {0};
    for (int b = 0; b < reference->buffer_count; b++)
        problem.lengths[b] = reference->task->length(&binding->shape, b);
    g_autoptr(clg_plan) blank = plan_blank(reference, &problem);
    g_autoptr(clg_plan) plan = plan_with_room(blank);
    g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) programs = g_ptr_array_new();
    *made = (PassPlan){.shape = binding->shape};
    const guint64 host_words = allowed_host_words(reference, &problem);
    guint64 table_runs = MIN(host_words, MAX_TABLE_RUNS);
    const Builder builder = {reference->task, binding,  plan,        made,
                             indices,         programs, &table_runs, reference->is_close};

    guint device_steps = 0;
    FOR_EACH (const Step, step, steps)
        device_steps += !step_is_host_write(step);
    place_task_buffers(&builder, device_steps);
    for (guint i = 0; i < steps->len && is_within_limits(&builder); i++)
        (step_is_host_write(steps->pdata[i]) ? add_host_write : add_device_step)(&builder,
                                                                                 steps->pdata[i]);
    for (const Link *link = binding->links; link < binding->links + binding->link_count; link++) {
        const clg_argument theirs = is_input(&builder, link)
                                        ? plan_buffer(&builder, link->buffer)
                                        : place_of(&builder, step_buffer(link->transfer, 0));
        if (theirs.value != link->buffer)
            add_conversion(&builder, link, theirs, link->offset);
    }
    if (!is_within_limits(&builder)) {
        pass_plan_clear(made);
        return false;
    }
    made->may_carry_answer = count_host_words(plan) > host_words;
    made->plan = plan_to_bytes(plan);
    return true;
}

GBytes *pass_plan_keeping(const PassPlan *plan, GPtrArray *kernels)
{
    const clg_plan *whole = g_bytes_get_data(plan->plan, NULL);
    g_autoptr(clg_plan) kept = plan_with_room(whole);
    kept->step_count = 0;
    for (const clg_step *step = whole->steps; step < whole->steps + whole->step_count; step++) {
        g_autofree char *name = text_replace(step->kernel, PASS_PLAN_RENAMED "\\d+$", "");
        if (step->kind != CLG_LAUNCH ||
            g_ptr_array_find_with_equal_func(kernels, name, g_str_equal, NULL))
            clg_add_step(kept, step);
    }
    return plan_to_bytes(kept);
}

void pass_plan_clear(PassPlan *plan)
{
    g_clear_pointer(&plan->plan, g_bytes_unref);
    project_clear_programs(&plan->programs);
}
