#include "plan/plan.h"

#include "base/error.h"

static const guint64 max_work_items = (guint64)1 << 40;

static size_t plan_size(guint64 steps)
{
    return sizeof(clg_plan) + MIN(steps, CLG_MAX_STEPS) * sizeof(clg_step);
}

clg_plan *plan_blank(const Reference *reference, const Problem *problem)
{
    clg_plan *plan = g_malloc0(plan_size(0));
    plan->task_buffer_count = plan->buffer_count = reference->buffer_count;
    for (int i = 0; i < reference->buffer_count; i++) {
        g_strlcpy(plan->buffers[i].name, reference->task->buffers[i].name, CLG_MAX_LABEL);
        plan->buffers[i].bytes = problem->lengths[i] * sizeof(guint32);
    }
    return plan;
}

clg_plan *plan_with_room(const clg_plan *plan)
{
    return memcpy(g_malloc(plan_size(CLG_MAX_STEPS)), plan, plan_size(plan->step_count));
}

GBytes *plan_to_bytes(const clg_plan *plan)
{
    return g_bytes_new(plan, plan_size(plan->step_count));
}

guint64 plan_total_bytes(const clg_plan *plan)
{
    guint64 total = 0;
    for (guint32 i = 0; i < plan->buffer_count; i++)
        total += plan->buffers[i].bytes;
    return total;
}

static bool is_name(const char *text, size_t room)
{
    const size_t length = strnlen(text, room);
    return length < room && strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_") == length;
}

/* Nothing that names a file or loads code into the compiler. */
static bool check_options(const clg_plan *plan, GError **error)
{
    if (strnlen(plan->options, CLG_MAX_OPTIONS) >= CLG_MAX_OPTIONS - 1)
        return error_set(error, ERROR_LIMIT, "the build options are longer than %d bytes",
                         CLG_MAX_OPTIONS - 2);
    static const char allowed[] =
        "^(-D[A-Za-z_]\\w*(=[\\w.+*/(),<>-]+)?|-cl-std=CL[123]\\.[012]|-cl-(mad-enable|"
        "fast-relaxed-math|no-signed-zeros|finite-math-only|unsafe-math-optimizations|"
        "denorms-are-zero|single-precision-constant))?\\z";
    g_auto(GStrv) options = g_strsplit(plan->options, " ", -1);
    for (char **option = options; *option; option++)
        if (!g_regex_match_simple(allowed, *option, G_REGEX_RAW, 0))
            return error_set(error, ERROR_LIMIT,
                             "the build option \"%s\" is not allowed: use -DNAME=VALUE, -cl-std or "
                             "a -cl- option for arithmetic",
                             *option);
    return true;
}

static bool check_buffers(const clg_plan *plan, const clg_plan *blank, GError **error)
{
    if (plan->task_buffer_count != blank->buffer_count ||
        plan->buffer_count < blank->buffer_count ||
        memcmp(plan->buffers, blank->buffers, blank->buffer_count * sizeof *blank->buffers) != 0)
        return error_set(error, ERROR_LIMIT, "the plan changes the task's buffers");
    if (plan->buffer_count > CLG_MAX_BUFFERS)
        return error_set(error, ERROR_LIMIT, "the plan has more than %d buffers", CLG_MAX_BUFFERS);
    const guint64 allowed = PLAN_SCRATCH_FACTOR * plan_total_bytes(blank) + PLAN_FREE_SCRATCH_BYTES;
    guint64 left = allowed;
    for (guint32 i = blank->buffer_count; i < plan->buffer_count; i++) {
        if (plan->buffers[i].bytes == 0 || !is_name(plan->buffers[i].name, CLG_MAX_LABEL))
            return error_set(error, ERROR_LIMIT, "a scratch buffer is empty");
        if (plan->buffers[i].bytes > left)
            return error_set(error, ERROR_LIMIT,
                             "the scratch buffers are larger than %" G_GUINT64_FORMAT " MiB",
                             allowed >> 20);
        left -= plan->buffers[i].bytes;
    }
    return true;
}

static bool check_argument(const clg_plan *plan, const clg_argument *argument, GError **error)
{
    if (argument->kind < CLG_BUFFER || argument->kind > CLG_LOCAL ||
        !is_name(argument->name, CLG_MAX_LABEL))
        return error_set(error, ERROR_LIMIT,
                         "an argument has a bad name, or does not come from clg_buffer, "
                         "clg_scratch, clg_integer, clg_real or clg_local");
    if (argument->kind == CLG_BUFFER && argument->value >= plan->buffer_count)
        return error_set(error, ERROR_LIMIT, "the task has no buffer \"%s\"", argument->name);
    if (argument->kind == CLG_LOCAL && (argument->value == 0 || argument->value > G_MAXINT32))
        return error_set(error, ERROR_LIMIT, "local memory of zero or too many bytes");
    return true;
}

static bool check_range(const clg_range *range, const char *name, GError **error)
{
    guint64 items = 1;
    for (int i = 0; i < 3; i++)
        if (!g_uint64_checked_mul(&items, items, MAX(range->size[i], 1)) || items > max_work_items)
            return error_set(error, ERROR_LIMIT, "the %s size is above 2^40 work-items", name);
    return range->size[0] || error_set(error, ERROR_LIMIT, "the %s size is zero", name);
}

static bool spans(const clg_plan *plan, const clg_argument *buffer, guint64 offset, guint64 bytes)
{
    return buffer->kind == CLG_BUFFER && bytes > 0 &&
           offset <= plan->buffers[buffer->value].bytes &&
           bytes <= plan->buffers[buffer->value].bytes - offset;
}

static bool check_step(const clg_plan *plan, const clg_step *step, GError **error)
{
    if (step->argument_count > CLG_MAX_ARGUMENTS)
        return error_set(error, ERROR_LIMIT, "more than %d arguments", CLG_MAX_ARGUMENTS);
    for (guint32 i = 0; i < step->argument_count; i++)
        if (!check_argument(plan, &step->arguments[i], error))
            return false;
    if (step->kind == CLG_LAUNCH)
        return (is_name(step->kernel, CLG_MAX_NAME) ||
                error_set(error, ERROR_LIMIT, "the kernel's name is not an identifier")) &&
               check_range(&step->global, "global", error) &&
               check_range(&step->local, "local", error);

    const clg_argument *to = &step->arguments[0], *from = &step->arguments[1];
    if (step->argument_count != 2 || !spans(plan, to, step->to_offset, step->bytes))
        return error_set(error, ERROR_LIMIT, "a copy or fill is empty or leaves its buffer");
    if (step->kind == CLG_FILL)
        return (step->to_offset | step->bytes) % sizeof(guint32) == 0 ||
               error_set(error, ERROR_LIMIT, "a fill's offset and size must be multiples of 4");
    if (step->kind != CLG_COPY || !spans(plan, from, step->from_offset, step->bytes))
        return error_set(error, ERROR_LIMIT, "a copy reads outside its buffer");
    const guint64 gap =
        MAX(step->to_offset, step->from_offset) - MIN(step->to_offset, step->from_offset);
    return to->value != from->value || gap >= step->bytes ||
           error_set(error, ERROR_LIMIT, "a copy overlaps itself");
}

clg_plan *plan_from_bytes(GBytes *bytes, const clg_plan *blank, GError **error)
{
    const size_t size = g_bytes_get_size(bytes);
    g_autoptr(clg_plan) plan = g_memdup2(g_bytes_get_data(bytes, NULL), size);
    if (size < plan_size(0) || size != plan_size(plan->step_count)) {
        error_set(error, ERROR_LIMIT, "the plan is damaged");
        return NULL;
    }
    if (plan->step_count > CLG_MAX_STEPS) {
        error_set(error, ERROR_LIMIT, "the plan has more than %d steps", CLG_MAX_STEPS);
        return NULL;
    }
    if (!check_options(plan, error) || !check_buffers(plan, blank, error))
        return NULL;
    for (guint i = 0; i < plan->step_count; i++)
        if (!check_step(plan, &plan->steps[i], error)) {
            g_prefix_error(error, "step %u: ", i + 1);
            return NULL;
        }
    return g_steal_pointer(&plan);
}

typedef struct {
    const clg_task *task;
    clg_plan *plan;
    const clg_shape *shape;
    const clg_device *device;
} Launch;

static void call_launch(void *context)
{
    const Launch *launch = context;
    launch->task->launch(launch->plan, launch->shape, launch->device);
}

clg_plan *plan_default(const Reference *reference, const Problem *problem, const clg_device *device,
                       GError **error)
{
    g_autoptr(clg_plan) blank = plan_blank(reference, problem);
    g_autoptr(clg_plan) filled = plan_with_room(blank);
    if (!reference_guard(call_launch, &(Launch){reference->task, filled, &problem->shape, device},
                         error))
        return NULL;
    g_autoptr(GBytes) bytes = plan_to_bytes(filled);
    g_autoptr(GError) cause = NULL;
    clg_plan *plan = plan_from_bytes(bytes, blank, &cause);
    if (!plan)
        error_set(error, ERROR_USAGE, "the task's default plan at %s: %s", problem->text,
                  cause->message);
    return plan;
}
