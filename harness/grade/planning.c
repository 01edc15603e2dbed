#include "grade/planning.h"

#include "base/error.h"
#include "base/file.h"
#include "base/install.h"
#include "base/language.h"
#include "grade/build.h"

static const Limits plan_limits = {2, WORKER_MEMORY_BYTES, 1};

static bool add_headers(cJSON *headers, GError **error)
{
    g_autofree char *folder = install_data_path("include");
    g_autoptr(GPtrArray) names = file_list(folder);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        g_autoptr(GBytes) bytes = file_read(path, SOURCE_MAX_BYTES, error);
        if (!bytes)
            return false;
        json_set_string(headers, names->pdata[i], g_bytes_get_data(bytes, NULL));
    }
    return names->len ||
           error_set(error, ERROR_MACHINE, "%s is missing: reinstall clgrade", folder);
}

static Process *build_planner(Grading *grading, GError **error)
{
    WorkerPool *pool = grading->context->pool;
    g_autoptr(Process) planner = worker_pool_acquire(pool, ROLE_PLANNER, 0, error);
    g_autoptr(Message) request = message_new("build_launch");
    if (!planner || !add_headers(json_set(request->json, "headers", cJSON_CreateObject()), error))
        return NULL;
    request->blob = build_source(grading->submission->launch);
    g_autoptr(Message) reply = process_call(planner, request, &build_limits, error);
    if (!reply)
        return NULL;
    const cJSON *build =
        build_note(json_set(grading->evidence, "launch_build", cJSON_CreateObject()), reply);
    if (!json_flag(build, "built") || !worker_pool_seal(pool, planner, error))
        return NULL;
    return g_steal_pointer(&planner);
}

static const clg_device *launch_facts(const Grading *grading)
{
    return grading->is_reference ? &grading->context->device->facts
                                 : &grading->context->launch_facts;
}

/* The planner gets sizes and nothing else: it never shares memory with a dataset. */
static clg_plan *ask_planner(const Grading *grading, const Problem *problem, GError **error)
{
    const Context *context = grading->context;
    g_autoptr(clg_plan) blank = plan_blank(context->reference, problem);
    GByteArray *question = g_byte_array_new();
    g_byte_array_append(question, (const guint8 *)&problem->shape, sizeof problem->shape);
    g_byte_array_append(question, (const guint8 *)launch_facts(grading), sizeof(clg_device));
    g_byte_array_append(question, (const guint8 *)blank, sizeof *blank);
    g_autoptr(Message) request = message_new("plan");
    request->blob = g_byte_array_free_to_bytes(question);
    g_autoptr(Message) reply = process_call(grading->planner, request, &plan_limits, error);
    return reply ? plan_from_bytes(reply->blob, blank, error) : NULL;
}

static void apply_host_choices(const Submission *submission, clg_plan *plan)
{
    if (submission->options && *submission->options)
        clg_option(plan, submission->options);
    for (guint i = 0; submission->group[0] && i < plan->step_count; i++)
        memcpy(plan->steps[i].local.size, submission->group, sizeof submission->group);
}

static clg_plan *plan_for(const Grading *grading, const Problem *problem, GError **error)
{
    return grading->planner
               ? ask_planner(grading, problem, error)
               : plan_default(grading->context->reference, problem, launch_facts(grading), error);
}

/* Whether no work-item is launched beyond the problem's edges. */
static bool covers_exactly(const clg_plan *plan, const Problem *problem)
{
    bool is_exact = true;
    for (const clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        double items = 1;
        for (int axis = 0; axis < 3; axis++) {
            const guint64 group = MAX(step->local.size[axis], 1);
            const guint64 extent = clg_pieces(MAX(step->global.size[axis], 1), group) * group;
            bool is_a_size = extent == 1 || extent == problem->n;
            for (int i = 0; i < CLG_MAX_SIZES; i++)
                is_a_size |= extent == problem->shape.size[i];
            is_exact &= is_a_size;
            items *= extent;
        }
        is_exact &= items <= problem->n;
    }
    return is_exact;
}

static bool are_alternatives(const Context *context, guint one, guint other)
{
    const Problem *first = context_problem(context, one), *second = context_problem(context, other);
    return MIN(one, other) >= context->checked_count && first->is_for_host_code &&
           second->is_for_host_code && first->shape.variant == second->shape.variant;
}

/* See host_checked and host_simulated in clgrade_task.h. */
static bool is_wanted(const Grading *grading, guint index)
{
    const Context *context = grading->context;
    const bool takes_host_shapes =
        grading->submission->launch_is_inferred && context->reference->task->host_checked;
    for (guint earlier = 0; earlier < index; earlier++)
        if (are_alternatives(context, earlier, index) && !grading_skips(grading, earlier))
            return false;
    if (index == context->model_index)
        return !grading->is_reference;
    return index == context_benchmark_index(context) ||
           context_problem(context, index)->is_for_host_code == takes_host_shapes;
}

static bool has_later_alternative(const Context *context, guint index)
{
    for (guint later = index + 1; later < context->problems->len; later++)
        if (are_alternatives(context, index, later))
            return true;
    return false;
}

/* NULL without an error when the grading skips the problem. */
static clg_plan *make_plan(const Grading *grading, guint index, GError **error)
{
    const Context *context = grading->context;
    const Problem *problem = context_problem(context, index);
    if (!is_wanted(grading, index))
        return NULL;
    g_autofree clg_plan *plan = plan_for(grading, problem, error);
    const bool is_misfit = plan ? !covers_exactly(plan, problem) : (*error)->domain == PLAN_REFUSAL;
    if (is_misfit && has_later_alternative(context, index)) {
        g_clear_error(error);
        return NULL;
    }
    if (plan)
        apply_host_choices(grading->submission, plan);
    return g_steal_pointer(&plan);
}

static void refuse_changing_options(bool is_the_students, GError **error)
{
    const char *reason =
        N_("the build options depend on the shape; pass sizes as arguments instead");
    if (is_the_students)
        refusal_set(error, REFUSAL_MISTAKE, reason, NULL, NULL);
    else
        error_set(error, ERROR_USAGE, "%s", reason);
}

clg_plan *planning_extra(const Grading *grading, const Problem *problem)
{
    g_autoptr(clg_plan) plan = plan_for(grading, problem, NULL);
    if (plan)
        apply_host_choices(grading->submission, plan);
    const clg_plan *first = grading->plans->pdata[0];
    return plan && g_str_equal(plan->options, first->options) ? g_steal_pointer(&plan) : NULL;
}

bool planning_run(Grading *grading)
{
    const Context *context = grading->context;
    g_autoptr(GError) error = NULL;
    if (grading->submission->launch && !(grading->planner = build_planner(grading, &error)))
        return error && grading_fail(grading, "plan", NULL, error);

    const char *options = NULL;
    for (guint i = 0; i < context->problems->len; i++) {
        const Problem *problem = context_problem(context, i);
        clg_plan *plan = make_plan(grading, i, &error);
        if (!plan)
            g_hash_table_add(grading->skipped, GUINT_TO_POINTER(i));
        else if (!g_str_equal(plan->options, options = options ?: plan->options))
            refuse_changing_options(grading->planner, &error);
        g_ptr_array_add(grading->plans, plan ?: plan_blank(context->reference, problem));
        if (error)
            return grading_fail(grading, "plan", problem, error);
    }
    /* Builds take their options from the first plan, which may be a skipped one. */
    if (options)
        memmove(((clg_plan *)grading->plans->pdata[0])->options, options, CLG_MAX_OPTIONS);
    return true;
}
