#include "job/bind.h"

#include "job/argument.h"

enum {
    GPU_CONSTANT_BYTES = 64 << 10,
};

/* One launch being fitted to its kernel. */
typedef struct {
    const clg_task *task;
    const clg_plan *plan;
    clg_step *step;
    int count;
    const KernelParameter *parameters;
    BindNotes *notes;
} Fit;

/* For each parameter, the index of its argument. */
typedef int Order[CLG_MAX_ARGUMENTS];

static const char *const type_names[] = {
    [CLG_FLOAT] = "float", [CLG_UINT] = "uint", [CLG_INT] = "int"};

static const Codec parameter_codec =
    CODEC(KernelParameter, FIELD(KernelParameter, name), FIELD(KernelParameter, type),
          ENUM_FIELD(KernelParameter, space, PARAMETER_LOCAL), FIELD(KernelParameter, bytes),
          FIELD(KernelParameter, is_const), FIELD(KernelParameter, is_real),
          FIELD(KernelParameter, is_compound));
const Codec signature_codec =
    CODEC(Signature, FIELD(Signature, name), FIELD(Signature, unit), FIELD(Signature, group),
          NESTED(Signature, parameters, LIST, parameter_codec));
const Codec signatures_codec =
    CODEC(Signatures, {"kernels", 0, sizeof(Signatures), FIELD_LIST, &signature_codec, 0});
static const Codec misfit_codec =
    CODEC(Misfit, ENUM_FIELD(Misfit, reason, MISFIT_ORDER), FIELD(Misfit, kernel),
          FIELD(Misfit, parameter), FIELD(Misfit, wanted));
const Codec name_pair_codec = CODEC(NamePair, FIELD(NamePair, name), FIELD(NamePair, value));
const Codec bind_notes_codec =
    CODEC(BindNotes, NESTED(BindNotes, signature, OPTIONAL, misfit_codec),
          NESTED(BindNotes, mistyped, OPTIONAL, misfit_codec),
          NESTED(BindNotes, large_constant, OPTIONAL, misfit_codec),
          NESTED(BindNotes, matched, LIST, name_pair_codec),
          NESTED(BindNotes, writable_inputs, LIST, name_pair_codec),
          NESTED(BindNotes, buffer_names, LIST, name_pair_codec), FIELD(BindNotes, fills));

const Signature *bind_find_kernel(const Signatures *kernels, const char *name)
{
    FOR_ITEMS (kernel, *kernels)
        if (g_strcmp0(kernel->name, name) == 0)
            return kernel;
    return NULL;
}

NamePair *bind_find_pair(const NamePairs *pairs, const char *name)
{
    FOR_ITEMS (pair, *pairs)
        if (g_str_equal(pair->name, name))
            return pair;
    return NULL;
}

static void set_pair(NamePairs *pairs, const char *name, const char *value)
{
    NamePair *pair = bind_find_pair(pairs, name) ?: LIST_ADD(*pairs);
    SET_TEXT(pair->name, name);
    SET_TEXT(pair->value, value);
}

static const clg_task_buffer *task_buffer(const Fit *fit, const clg_argument *argument)
{
    const bool is_the_tasks =
        argument->kind == CLG_BUFFER && argument->value < fit->plan->task_buffer_count;
    const clg_task_buffer *buffer = is_the_tasks ? &fit->task->buffers[argument->value] : NULL;
    /* Under another name (clg_named) it has another role: a sort reads its output back. */
    return buffer && g_str_equal(fit->plan->buffers[argument->value].name, argument->name) ? buffer
                                                                                           : NULL;
}

static bool has_role(const Fit *fit, const clg_argument *argument, clg_role role)
{
    const clg_task_buffer *buffer = task_buffer(fit, argument);
    return buffer && buffer->role == role;
}

static bool is_read_only(const KernelParameter *parameter)
{
    return parameter->is_const || parameter->space == PARAMETER_CONSTANT;
}

/* Zero for a parameter that only a recorded argument can fill, or none. */
static guint32 parameter_kind(const KernelParameter *parameter)
{
    if (parameter->space == PARAMETER_LOCAL)
        return CLG_LOCAL;
    if (parameter->space != PARAMETER_PRIVATE)
        return CLG_BUFFER;
    if (parameter->is_compound || (parameter->bytes != 4 && parameter->bytes != 8))
        return 0;
    return parameter->is_real ? CLG_REAL : CLG_INTEGER;
}

static char *wanted_signature(const Fit *fit)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "__kernel void %s(", fit->step->kernel);
    for (guint32 i = 0; i < fit->step->argument_count; i++) {
        const clg_argument *argument = &fit->step->arguments[i];
        const clg_task_buffer *buffer = task_buffer(fit, argument);
        g_string_append(text, i ? ", " : "");
        if (argument->kind == CLG_BUFFER)
            g_string_append_printf(text, "__global %s%s *",
                                   has_role(fit, argument, CLG_INPUT) ? "const " : "",
                                   buffer ? type_names[buffer->type] : "void");
        else
            g_string_append(text, argument->kind == CLG_LOCAL  ? "__local void *"
                                  : argument->kind == CLG_REAL ? "float "
                                                               : "uint ");
        g_string_append(text, argument->name);
    }
    return g_string_free(g_string_append_c(text, ')'), false);
}

static Misfit *new_misfit(const Fit *fit, MisfitReason reason, const KernelParameter *parameter)
{
    Misfit *misfit = g_memdup2(&(Misfit){.reason = reason}, sizeof *misfit);
    g_autofree char *wanted = wanted_signature(fit);
    SET_TEXT(misfit->kernel, fit->step->kernel);
    SET_TEXT(misfit->wanted, wanted);
    SET_TEXT(misfit->parameter, parameter ? parameter->name : NULL);
    return misfit;
}

static bool refuse(const Fit *fit, MisfitReason reason, const KernelParameter *parameter)
{
    fit->notes->signature = new_misfit(fit, reason, parameter);
    return false;
}

typedef enum {
    BY_POSITION,
    BY_NAME,
    BY_SHORT_NAME, /* Of scalars only: w and h for width and height. */
    BY_CONST,
    BY_KIND,
} Criterion;

/* A recording gives an argument's size and bits, but not its type. NULL for a buffer looks like a
 * zero, or like local memory of a pointer's size. */
static bool is_recorded_for(const KernelParameter *parameter, const clg_argument *argument)
{
    if (parameter->space == PARAMETER_PRIVATE)
        return argument->kind == CLG_INTEGER && argument->bytes && parameter->bytes >= 1 &&
               parameter->bytes <= (int)sizeof(ArgumentBytes);
    return parameter->space != PARAMETER_LOCAL && argument->bytes == sizeof(void *) &&
           argument->kind != CLG_BUFFER &&
           argument->value == (argument->kind == CLG_LOCAL ? sizeof(void *) : 0);
}

static bool suits(const Fit *fit, Criterion criterion, int parameter_index, int argument_index)
{
    const KernelParameter *parameter = &fit->parameters[parameter_index];
    const clg_argument *argument = &fit->step->arguments[argument_index];
    if (parameter_kind(parameter) != argument->kind && !is_recorded_for(parameter, argument))
        return false;
    if (criterion == BY_POSITION)
        return parameter_index == argument_index;
    const char *name = parameter->name;
    if (criterion == BY_NAME)
        return g_ascii_strcasecmp(name, argument->name) == 0;
    if (criterion == BY_SHORT_NAME)
        return argument->kind != CLG_BUFFER && *name &&
               g_ascii_strncasecmp(name, argument->name, strlen(name)) == 0;
    return criterion == BY_KIND || argument->kind != CLG_BUFFER ||
           is_read_only(parameter) == has_role(fit, argument, CLG_INPUT);
}

/* Gives each parameter of one kind the first free argument that suits it. Returns the parameter
 * that found none, or NULL. */
static const KernelParameter *match(const Fit *fit, Criterion criterion, guint32 kind, Order order)
{
    bool taken[CLG_MAX_ARGUMENTS] = {0};
    for (int p = 0; p < fit->count; p++) {
        if (parameter_kind(&fit->parameters[p]) != kind)
            continue;
        int a = 0;
        while (a < fit->count && (taken[a] || !suits(fit, criterion, p, a)))
            a++;
        if (a == fit->count)
            return &fit->parameters[p];
        taken[a] = true;
        order[p] = a;
    }
    return NULL;
}

static const KernelParameter *read_only_output(const Fit *fit, const Order order)
{
    for (int p = 0; p < fit->count; p++)
        if (parameter_kind(&fit->parameters[p]) == CLG_BUFFER &&
            is_read_only(&fit->parameters[p]) &&
            has_role(fit, &fit->step->arguments[order[p]], CLG_OUTPUT))
            return &fit->parameters[p];
    return NULL;
}

static bool order_kind(const Fit *fit, guint32 kind, bool by_role, Order order)
{
    for (Criterion criterion = BY_NAME; by_role && criterion < BY_KIND; criterion++)
        if (!match(fit, criterion, kind, order) &&
            (kind != CLG_BUFFER || !read_only_output(fit, order)))
            return true;
    const KernelParameter *left_over = match(fit, by_role ? BY_KIND : BY_POSITION, kind, order);
    if (left_over)
        return refuse(fit, MISFIT_KIND, left_over);
    const KernelParameter *output =
        by_role && kind == CLG_BUFFER ? read_only_output(fit, order) : NULL;
    return !output || refuse(fit, MISFIT_ORDER, output);
}

/* Reinterpreting is legal, so this only explains a wrong answer. Typedefs get the benefit. */
static bool points_to_other_type(const KernelParameter *parameter, clg_type type)
{
    const char *others = type == CLG_FLOAT
                             ? "^(u|unsigned )?(char|short|int|long)\\d*\\*|^(double|half)"
                             : "^(u|unsigned )?(char|short|long)\\d*\\*|^(double|half|float)";
    const char *declared = parameter->type;
    return !g_str_has_prefix(declared, type_names[type]) &&
           g_regex_match_simple(others, declared, 0, 0);
}

/* Whether the parameter could as well have been meant for another of the arguments. */
static bool could_be_mixed_up(const Fit *fit, const Order order, int p, bool by_role)
{
    if (suits(fit, BY_NAME, p, order[p]))
        return false;
    for (int other = 0; other < fit->count; other++)
        if (other != order[p] && suits(fit, by_role ? BY_CONST : BY_NAME, p, other))
            return true;
    return false;
}

static void take_notes(const Fit *fit, const Order order, bool by_role)
{
    BindNotes *notes = fit->notes;
    g_autoptr(GString) writable = g_string_new(NULL);
    for (int p = 0; p < fit->count; p++) {
        const KernelParameter *parameter = &fit->parameters[p];
        const clg_argument *argument = &fit->step->arguments[order[p]];
        const clg_task_buffer *buffer = task_buffer(fit, argument);
        if (could_be_mixed_up(fit, order, p, by_role))
            set_pair(&notes->matched, parameter->name, argument->name);
        if (parameter->space == PARAMETER_CONSTANT && !notes->large_constant &&
            fit->plan->buffers[argument->value].bytes > GPU_CONSTANT_BYTES)
            notes->large_constant = new_misfit(fit, MISFIT_KIND, parameter);
        if (!buffer)
            continue;
        if (!bind_find_pair(&notes->buffer_names, buffer->name))
            set_pair(&notes->buffer_names, buffer->name, parameter->name);
        if (buffer->role == CLG_INPUT && !is_read_only(parameter))
            g_string_append_printf(writable, "%s`%s`", writable->len ? ", " : "", parameter->name);
        if (!notes->mistyped && points_to_other_type(parameter, buffer->type))
            notes->mistyped = new_misfit(fit, MISFIT_KIND, parameter);
    }
    /* A kernel that is launched again may need to write there. */
    const NamePair *earlier = bind_find_pair(&notes->writable_inputs, fit->step->kernel);
    set_pair(&notes->writable_inputs, fit->step->kernel,
             earlier && !g_str_equal(earlier->value, writable->str) ? "" : writable->str);
}

static void fit_geometry(clg_step *step, const double required_group[3])
{
    for (int i = 0; i < 3; i++) {
        const double required = required_group[i];
        const guint64 local =
            required >= 1 && required <= G_MAXUINT32 ? required : MAX(step->local.size[i], 1);
        step->local.size[i] = local;
        step->global.size[i] = (MAX(step->global.size[i], 1) + local - 1) / local * local;
    }
}

static bool bind_launch(Fit *fit, const Signature *kernel, bool by_role)
{
    if (!kernel)
        return refuse(fit, MISFIT_NAME, NULL);
    if (kernel->parameters.count != (guint)fit->count)
        return refuse(fit, MISFIT_COUNT, NULL);
    fit->parameters = kernel->parameters.items;
    Order order = {0};
    for (guint32 kind = 0; kind <= CLG_LOCAL; kind++)
        if (!order_kind(fit, kind, by_role, order))
            return false;
    take_notes(fit, order, by_role);

    const clg_step given = *fit->step;
    for (int p = 0; p < fit->count; p++) {
        const KernelParameter *parameter = &fit->parameters[p];
        clg_argument *argument = &fit->step->arguments[p];
        *argument = given.arguments[order[p]];
        if (parameter_kind(parameter) == CLG_BUFFER && argument->kind != CLG_BUFFER)
            *argument = (clg_argument){CLG_INTEGER, .bytes = sizeof(void *)};
        else if (parameter->space == PARAMETER_PRIVATE)
            argument->bytes = parameter->bytes;
    }
    fit_geometry(fit->step, kernel->group);
    return true;
}

bool bind_plan(clg_plan *plan, const clg_task *task, const Signatures *kernels, bool by_role,
               BindNotes *notes)
{
    BindNotes unwanted = {0};
    bool fits = true;
    for (clg_step *step = plan->steps; fits && step < plan->steps + plan->step_count; step++) {
        Fit fit = {task, plan, step, step->argument_count, NULL, notes ?: &unwanted};
        if (step->kind != CLG_LAUNCH)
            fit.notes->fills = true;
        else
            fits = bind_launch(&fit, bind_find_kernel(kernels, step->kernel), by_role);
    }
    codec_clear(&bind_notes_codec, &unwanted);
    return fits;
}
