#include "job/bind.h"

enum {
    GPU_CONSTANT_BYTES = 64 << 10,
};

/* One launch being fitted to its kernel. */
typedef struct {
    const clg_task *task;
    const clg_plan *plan;
    clg_step *step;
    int count;
    const cJSON *parameters[CLG_MAX_ARGUMENTS];
    cJSON *notes;
} Fit;

/* For each parameter, the index of its argument. */
typedef int Order[CLG_MAX_ARGUMENTS];

static const char *const type_names[] = {
    [CLG_FLOAT] = "float", [CLG_UINT] = "uint", [CLG_INT] = "int"};

const cJSON *bind_find_kernel(const cJSON *kernels, const char *name)
{
    JSON_FOREACH (kernel, kernels)
        if (json_string_is(kernel, "name", name))
            return kernel;
    return NULL;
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

static bool is_read_only(const cJSON *parameter)
{
    return json_flag(parameter, "const") || json_string_is(parameter, "space", "constant");
}

/* Zero for a parameter that no argument can fill. */
static guint32 parameter_kind(const cJSON *parameter)
{
    if (json_string_is(parameter, "space", "local"))
        return CLG_LOCAL;
    if (!json_string_is(parameter, "space", "private"))
        return CLG_BUFFER;
    const double bytes = json_number(parameter, "bytes", 0);
    if (bytes != 4 && bytes != 8)
        return 0;
    return json_flag(parameter, "real") ? CLG_REAL : CLG_INTEGER;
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

static cJSON *add_note(const Fit *fit, const char *key, const cJSON *parameter)
{
    cJSON *note = json_set(fit->notes, key, cJSON_CreateObject());
    g_autofree char *wanted = wanted_signature(fit);
    json_set_string(note, "kernel", fit->step->kernel);
    json_set_string(note, "wanted", wanted);
    json_set_string(note, "parameter", json_string(parameter, "name", NULL));
    return note;
}

static bool refuse(const Fit *fit, const char *reason, const cJSON *parameter)
{
    json_set_string(add_note(fit, "signature", parameter), "reason", reason);
    return false;
}

typedef enum {
    BY_POSITION,
    BY_NAME,
    BY_SHORT_NAME, /* Of scalars only: w and h for width and height. */
    BY_CONST,
    BY_KIND,
} Rule;

static bool suits(const Fit *fit, Rule rule, int parameter_index, int argument_index)
{
    const cJSON *parameter = fit->parameters[parameter_index];
    const clg_argument *argument = &fit->step->arguments[argument_index];
    /* A recording gives a scalar's size and bits, but not its type. */
    const bool is_recorded_real = parameter_kind(parameter) == CLG_REAL &&
                                  argument->kind == CLG_INTEGER && argument->bytes != 0;
    if (parameter_kind(parameter) != argument->kind && !is_recorded_real)
        return false;
    if (rule == BY_POSITION)
        return parameter_index == argument_index;
    const char *name = json_string(parameter, "name", "");
    if (rule == BY_NAME)
        return g_ascii_strcasecmp(name, argument->name) == 0;
    if (rule == BY_SHORT_NAME)
        return argument->kind != CLG_BUFFER && *name &&
               g_ascii_strncasecmp(name, argument->name, strlen(name)) == 0;
    return rule == BY_KIND || argument->kind != CLG_BUFFER ||
           is_read_only(parameter) == has_role(fit, argument, CLG_INPUT);
}

/* Gives each parameter of one kind the first free argument that suits it. Returns the parameter
 * that found none, or NULL. */
static const cJSON *match(const Fit *fit, Rule rule, guint32 kind, Order order)
{
    bool taken[CLG_MAX_ARGUMENTS] = {0};
    for (int p = 0; p < fit->count; p++) {
        if (parameter_kind(fit->parameters[p]) != kind)
            continue;
        int a = 0;
        while (a < fit->count && (taken[a] || !suits(fit, rule, p, a)))
            a++;
        if (a == fit->count)
            return fit->parameters[p];
        taken[a] = true;
        order[p] = a;
    }
    return NULL;
}

static const cJSON *read_only_output(const Fit *fit, const Order order)
{
    for (int p = 0; p < fit->count; p++)
        if (parameter_kind(fit->parameters[p]) == CLG_BUFFER && is_read_only(fit->parameters[p]) &&
            has_role(fit, &fit->step->arguments[order[p]], CLG_OUTPUT))
            return fit->parameters[p];
    return NULL;
}

static bool order_kind(const Fit *fit, guint32 kind, bool by_role, Order order)
{
    for (Rule rule = BY_NAME; by_role && rule < BY_KIND; rule++)
        if (!match(fit, rule, kind, order) && (kind != CLG_BUFFER || !read_only_output(fit, order)))
            return true;
    const cJSON *left_over = match(fit, by_role ? BY_KIND : BY_POSITION, kind, order);
    if (left_over)
        return refuse(fit, "kind", left_over);
    const cJSON *output = by_role && kind == CLG_BUFFER ? read_only_output(fit, order) : NULL;
    return !output || refuse(fit, "order", output);
}

/* Reinterpreting is legal, so this only explains a wrong answer. Typedefs get the benefit. */
static bool points_to_other_type(const cJSON *parameter, clg_type type)
{
    const char *others = type == CLG_FLOAT
                             ? "^(u|unsigned )?(char|short|int|long)\\d*\\*|^(double|half)"
                             : "^(u|unsigned )?(char|short|long)\\d*\\*|^(double|half|float)";
    const char *declared = json_string(parameter, "type", "");
    return !g_str_has_prefix(declared, type_names[type]) &&
           g_regex_match_simple(others, declared, 0, 0);
}

static cJSON *member(cJSON *object, const char *key)
{
    return json_get(object, key) ?: json_set(object, key, cJSON_CreateObject());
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

static void note_doubtful_matches(const Fit *fit, const Order order, bool by_role)
{
    for (int p = 0; p < fit->count; p++)
        if (could_be_mixed_up(fit, order, p, by_role))
            json_set_string(member(fit->notes, "matched"),
                            json_string(fit->parameters[p], "name", ""),
                            fit->step->arguments[order[p]].name);
}

static void note_large_constant(const Fit *fit, const Order order)
{
    for (int p = 0; p < fit->count; p++)
        if (json_string_is(fit->parameters[p], "space", "constant") &&
            fit->plan->buffers[fit->step->arguments[order[p]].value].bytes > GPU_CONSTANT_BYTES &&
            !json_get(fit->notes, "large_constant"))
            add_note(fit, "large_constant", fit->parameters[p]);
}

static void take_notes(const Fit *fit, const Order order)
{
    g_autoptr(cJSON) writable = cJSON_CreateArray();
    for (int p = 0; p < fit->count; p++) {
        const clg_task_buffer *buffer = task_buffer(fit, &fit->step->arguments[order[p]]);
        const char *name = json_string(fit->parameters[p], "name", "");
        if (!buffer)
            continue;
        if (!json_get(member(fit->notes, "parameters"), buffer->name))
            json_set_string(member(fit->notes, "parameters"), buffer->name, name);
        if (buffer->role == CLG_INPUT && !is_read_only(fit->parameters[p]))
            cJSON_AddItemToArray(writable, cJSON_CreateString(name));
        if (!json_get(fit->notes, "mistyped") &&
            points_to_other_type(fit->parameters[p], buffer->type))
            add_note(fit, "mistyped", fit->parameters[p]);
    }
    /* A kernel that is launched again may need to write there. */
    cJSON *by_kernel = member(fit->notes, "writable_inputs");
    const cJSON *earlier = json_get(by_kernel, fit->step->kernel);
    if (earlier && !cJSON_Compare(earlier, writable, true))
        json_set(by_kernel, fit->step->kernel, cJSON_CreateArray());
    else
        json_set_copy(by_kernel, fit->step->kernel, writable);
}

static void fit_geometry(clg_step *step, const cJSON *required_group)
{
    for (int i = 0; i < 3; i++) {
        const double required = cJSON_GetNumberValue(cJSON_GetArrayItem(required_group, i));
        const guint64 local =
            required >= 1 && required <= G_MAXUINT32 ? required : MAX(step->local.size[i], 1);
        step->local.size[i] = local;
        step->global.size[i] = (MAX(step->global.size[i], 1) + local - 1) / local * local;
    }
}

static bool bind_launch(Fit *fit, const cJSON *kernel, bool by_role)
{
    if (!kernel)
        return refuse(fit, "name", NULL);
    const cJSON *parameters = json_get(kernel, "parameters");
    if (cJSON_GetArraySize(parameters) != fit->count)
        return refuse(fit, "count", NULL);
    for (int p = 0; p < fit->count; p++)
        fit->parameters[p] = cJSON_GetArrayItem(parameters, p);
    Order order = {0};
    for (guint32 kind = 0; kind <= CLG_LOCAL; kind++)
        if (!order_kind(fit, kind, by_role, order))
            return false;
    take_notes(fit, order);
    note_doubtful_matches(fit, order, by_role);
    note_large_constant(fit, order);

    const clg_step given = *fit->step;
    for (int p = 0; p < fit->count; p++) {
        fit->step->arguments[p] = given.arguments[order[p]];
        fit->step->arguments[p].bytes = json_number(fit->parameters[p], "bytes", 0) == 8 ? 8 : 4;
    }
    fit_geometry(fit->step, json_get(kernel, "group"));
    return true;
}

bool bind_plan(clg_plan *plan, const clg_task *task, const cJSON *kernels, bool by_role,
               cJSON *notes)
{
    for (clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        Fit fit = {task, plan, step, step->argument_count, {0}, notes};
        if (step->kind != CLG_LAUNCH)
            json_set_flag(notes, "fills", true);
        else if (!bind_launch(&fit, bind_find_kernel(kernels, step->kernel), by_role))
            return false;
    }
    return true;
}
