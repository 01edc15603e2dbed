#include "job/plan.h"

#include "base/cache.h"
#include "base/error.h"
#include "base/language.h"
#include "base/text.h"
#include "job/conversion.h"

enum {
    MAX_WORK_ITEM_BITS = 40,
};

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

int plan_launch_count(const clg_plan *plan)
{
    int count = 0;
    for (guint64 i = 0; i < plan->step_count; i++)
        count += plan->steps[i].kind == CLG_LAUNCH;
    return count;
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

static bool refuse_mistake(GError **error, const char *reason)
{
    return refusal_set(error, REFUSAL_MISTAKE, reason, NULL, NULL);
}

static bool refuse_excess(GError **error, const char *reason, guint64 limit)
{
    return refusal_set(error, REFUSAL_LIMIT, reason,
                       text_intern_printf("%" G_GUINT64_FORMAT, limit), NULL);
}

/* Only code that writes into the plan itself, without the calls of clgrade_plan.h, gets here. */
static bool refuse_damage(GError **error)
{
    return refuse_mistake(error, N_("its memory has been overwritten"));
}

/* Nothing that names a file or loads code into the compiler. */
static bool check_options(const clg_plan *plan, GError **error)
{
    if (strnlen(plan->options, CLG_MAX_OPTIONS) >= CLG_MAX_OPTIONS - 1)
        return refuse_excess(error, N_("the build options are longer than %s bytes"),
                             CLG_MAX_OPTIONS - 2);
    static const char allowed[] =
        "^(-D[A-Za-z_]\\w*(=[\\w.+*/(),<>-]+)?|-cl-std=CL[123]\\.[012]|-cl-(mad-enable|"
        "fast-relaxed-math|no-signed-zeros|finite-math-only|unsafe-math-optimizations|"
        "denorms-are-zero|single-precision-constant))?\\z";
    g_auto(GStrv) options = g_strsplit(plan->options, " ", -1);
    for (char **option = options; *option; option++)
        if (!text_has_match(*option, allowed))
            return refusal_set(error, REFUSAL_MISTAKE,
                               N_("the build option `%s` is not allowed: use `-DNAME=VALUE`, "
                                  "`-cl-std` or a `-cl-` option for arithmetic"),
                               *option, NULL);
    return true;
}

static bool check_buffers(const clg_plan *plan, const clg_plan *blank, GError **error)
{
    if (plan->task_buffer_count != blank->buffer_count ||
        plan->buffer_count < blank->buffer_count ||
        memcmp(plan->buffers, blank->buffers, blank->buffer_count * sizeof *blank->buffers) != 0)
        return refuse_damage(error);
    if (plan->buffer_count > CLG_MAX_BUFFERS)
        return refuse_excess(error, N_("it has more than %s buffers"), CLG_MAX_BUFFERS);
    const guint64 allowed = PLAN_SCRATCH_FACTOR * plan_total_bytes(blank) + PLAN_FREE_SCRATCH_BYTES;
    guint64 left = allowed;
    for (guint32 i = blank->buffer_count; i < plan->buffer_count; i++) {
        if (!is_name(plan->buffers[i].name, CLG_MAX_LABEL))
            return refuse_damage(error);
        if (plan->buffers[i].bytes == 0)
            return refuse_mistake(error, N_("a scratch buffer is empty"));
        if (plan->buffers[i].bytes > left)
            return refuse_excess(error, N_("the scratch buffers are larger than %s MiB"),
                                 allowed >> 20);
        left -= plan->buffers[i].bytes;
    }
    return true;
}

static bool refuse_unknown_buffer(const clg_plan *plan, const clg_argument *argument,
                                  GError **error)
{
    g_autofree char *name = g_strndup(argument->name, CLG_MAX_LABEL);
    g_autoptr(GString) known = g_string_new(NULL);
    for (guint32 i = 0; i < plan->task_buffer_count; i++)
        g_string_append_printf(known, "%s`%s`", i ? ", " : "", plan->buffers[i].name);
    return refusal_set(error, REFUSAL_MISTAKE, N_("the task has no buffer `%s`, only %s"), name,
                       known->str);
}

static bool check_argument(const clg_plan *plan, const clg_argument *argument, GError **error)
{
    if (argument->kind == CLG_BUFFER && argument->value >= plan->buffer_count)
        return refuse_unknown_buffer(plan, argument, error);
    if (argument->offset &&
        (argument->kind != CLG_BUFFER || argument->offset > plan->buffers[argument->value].bytes))
        return refuse_damage(error);
    if (argument->kind < CLG_BUFFER || argument->kind > CLG_LOCAL)
        return refuse_mistake(error,
                              N_("an argument does not come from `clg_buffer`, `clg_scratch`, "
                                 "`clg_integer`, `clg_real` or `clg_local`"));
    if (!is_name(argument->name, CLG_MAX_LABEL))
        return refuse_mistake(error, N_("an argument's name is not an identifier"));
    if (argument->kind != CLG_LOCAL)
        return true;
    if (argument->value > G_MAXINT32)
        return refuse_excess(error, N_("`clg_local` asks for more than %s bytes"), G_MAXINT32);
    return argument->value || refuse_mistake(error, N_("`clg_local` asks for no bytes"));
}

static bool check_work_items(const clg_range *range, GError **error)
{
    guint64 items = 1;
    for (int i = 0; i < 3; i++)
        if (!g_uint64_checked_mul(&items, items, MAX(range->size[i], 1)) ||
            items > (guint64)1 << MAX_WORK_ITEM_BITS)
            return refuse_excess(error, N_("a size is above 2^%s work-items"), MAX_WORK_ITEM_BITS);
    return true;
}

static bool check_launch(const clg_step *step, GError **error)
{
    if (!is_name(step->kernel, CLG_MAX_NAME))
        return refuse_mistake(error, N_("the kernel's name is not an identifier"));
    if (!step->global.size[0])
        return refuse_mistake(error, N_("the global size is zero. Round a division up with "
                                        "`clg_pieces`, or leave out a launch that has no work"));
    if (!step->local.size[0])
        return refuse_mistake(error, N_("the work-group's size is zero"));
    return check_work_items(&step->global, error) && check_work_items(&step->local, error) &&
           check_work_items(&step->offset, error);
}

static bool spans(const clg_plan *plan, const clg_argument *buffer, guint64 offset, guint64 bytes)
{
    return buffer->kind == CLG_BUFFER && bytes > 0 &&
           offset <= plan->buffers[buffer->value].bytes &&
           bytes <= plan->buffers[buffer->value].bytes - offset;
}

static bool check_transfer(const clg_plan *plan, const clg_step *step, GError **error)
{
    const clg_argument *to = &step->arguments[0], *from = &step->arguments[1];
    const bool converts = step->kind == CLG_CONVERT;
    if (step->argument_count != 2U + converts || step->kind < CLG_COPY ||
        step->kind > CLG_CONVERT || (converts && to->value == from->value))
        return refuse_damage(error);
    if (!spans(plan, to, step->to_offset,
               converts ? conversion_target_bytes(step->arguments[2].value, step->bytes)
                        : step->bytes))
        return refuse_mistake(error, N_("a copy or fill is empty or leaves its buffer"));
    if (step->kind == CLG_FILL)
        return (step->to_offset | step->bytes) % sizeof(guint32) == 0 ||
               refuse_mistake(error, N_("a fill's offset and size are in bytes, and must be "
                                        "multiples of 4"));
    if (!spans(plan, from, step->from_offset, step->bytes))
        return refuse_mistake(error, N_("a copy reads outside its buffer"));
    const guint64 gap =
        MAX(step->to_offset, step->from_offset) - MIN(step->to_offset, step->from_offset);
    return to->value != from->value || gap >= step->bytes ||
           refuse_mistake(error, N_("a copy overlaps itself"));
}

static bool check_step(const clg_plan *plan, const clg_step *step, GError **error)
{
    if (step->argument_count > CLG_MAX_ARGUMENTS)
        return refuse_excess(error, N_("there are more than %s arguments"), CLG_MAX_ARGUMENTS);
    for (guint32 i = 0; i < step->argument_count; i++)
        if (!check_argument(plan, &step->arguments[i], error))
            return false;
    return step->kind == CLG_LAUNCH ? check_launch(step, error) : check_transfer(plan, step, error);
}

static bool check_plan(const clg_plan *plan, size_t size, const clg_plan *blank, GError **error)
{
    if (size < plan_size(0) || size != plan_size(plan->step_count))
        return refuse_damage(error);
    if (plan->step_count > CLG_MAX_STEPS)
        return refuse_excess(error, N_("it has more than %s steps"), CLG_MAX_STEPS);
    if (!check_options(plan, error) || !check_buffers(plan, blank, error))
        return false;
    for (guint i = 0; i < plan->step_count; i++)
        if (!check_step(plan, &plan->steps[i], error)) {
            refusal_set_step(error, i + 1);
            return false;
        }
    return true;
}

clg_plan *plan_from_recording(GBytes *bytes, const clg_plan *blank, GError **error)
{
    const size_t size = g_bytes_get_size(bytes);
    g_autoptr(clg_plan) plan = g_memdup2(g_bytes_get_data(bytes, NULL), size);
    return check_plan(plan, size, blank, error) ? g_steal_pointer(&plan) : NULL;
}

clg_plan *plan_from_bytes(GBytes *bytes, const clg_plan *blank, GError **error)
{
    g_autoptr(clg_plan) plan = plan_from_recording(bytes, blank, error);
    for (guint i = 0; plan && i < plan->step_count; i++)
        if (plan->steps[i].kind == CLG_CONVERT) {
            refuse_damage(error);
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
    return plan_from_bytes(bytes, blank, &cause)
               ?: error_set_null(error, ERROR_USAGE, "the task's default plan at %s: %s",
                                 problem->text, cause->message);
}

void plan_add_to_key(const clg_plan *plan, GChecksum *key)
{
    cache_key_add(key, plan, plan_size(plan->step_count));
}
