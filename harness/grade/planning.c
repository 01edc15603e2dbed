#include "grade/planning.h"

#include "base/error.h"
#include "base/file.h"
#include "base/install.h"
#include "base/language.h"
#include "base/text.h"

static const Limits plan_limits = {2, WORKER_MEMORY_BYTES, 1};

static bool add_headers(cJSON *headers, GError **error)
{
    const char *folder = install_data_path("include");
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
    const GString *source = grading->submission->launch->text;
    request->blob = g_bytes_new(source->str, source->len);
    g_autoptr(Message) reply = process_call(planner, request, LIMITS_BUILD, error);
    if (!reply)
        return NULL;
    BuildResult *build = grading->evidence->launch_build = g_new(BuildResult, 1);
    *build = (BuildResult){
        .built = json_flag(reply->json, "built"),
        .log = text_shorten(json_string(reply->json, "log", ""), MESSAGE_MAX_LOG_BYTES)};
    if (!build->built || !worker_pool_seal(pool, planner, error))
        return NULL;
    return g_steal_pointer(&planner);
}

static const clg_device *launch_facts(const Grading *grading)
{
    return grading->is_tuned ? &grading->context->device->facts : &grading->context->launch_facts;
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

static void add_case(Grading *grading, JobCase *one, GError **error)
{
    g_autoptr(clg_plan) plan = plan_for(grading, &one->problem, error);
    if (!plan)
        return;
    apply_host_choices(grading->submission, plan);
    one->plan = g_steal_pointer(&plan);
    job_add_case(&grading->job, one);
    if (g_str_equal(one->plan->options, grading->job.options))
        return;
    const char *reason =
        N_("the build options depend on the shape; pass sizes as arguments instead");
    if (grading->planner)
        refusal_set(error, REFUSAL_MISTAKE, reason, NULL, NULL);
    else
        error_set(error, ERROR_USAGE, "%s", reason);
}

static bool start_planner(Grading *grading)
{
    g_autoptr(GError) error = NULL;
    return !grading->submission->launch || (grading->planner = build_planner(grading, &error)) ||
           (error && grading_fail(grading, WHILE_PLANNING, NULL, error));
}

static bool plan_case(Grading *grading, JobCase *one)
{
    g_autoptr(GError) error = NULL;
    add_case(grading, one, &error);
    return !error || grading_fail(grading, WHILE_PLANNING, one, error);
}

bool planning_run(Grading *grading)
{
    const GArray *problems = grading->context->problems;
    bool goes_on = start_planner(grading);
    for (guint i = 0; goes_on && i < problems->len; i++) {
        const CaseUse use = i < grading->context->checked_count ? CASE_CHECKED
                            : i + 2 < problems->len             ? CASE_SIMULATED
                            : i + 1 < problems->len             ? CASE_MODELLED
                                                                : CASE_TIMED;
        JobCase one = {use, g_array_index(problems, Problem, i), NULL, i};
        if (use == CASE_TIMED && grading->own_size)
            one.problem = *grading->own_size;
        goes_on = (use == CASE_MODELLED && grading->own_size) || plan_case(grading, &one);
    }
    return goes_on;
}

bool planning_run_one(Grading *grading, const Problem *problem)
{
    return start_planner(grading) &&
           plan_case(grading, &(JobCase){CASE_CHECKED, *problem, NULL, 0});
}

clg_plan *planning_extra(Grading *grading, const Problem *problem)
{
    if (grading->job.origin != LAUNCH_DEFAULT && !grading->planner)
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(clg_plan) plan = plan_for(grading, problem, &error);
    if (plan) {
        apply_host_choices(grading->submission, plan);
        return g_str_equal(plan->options, grading->job.options) ? g_steal_pointer(&plan) : NULL;
    }
    /* A launch need not suit a size that the task does not list, but nothing proves that this
     * failure was the submission's own. */
    if (error->domain == PROCESS_ERROR) {
        g_clear_pointer(&grading->planner, process_free);
        grading->evidence->is_provisional = true;
    } else if (error->domain != PLAN_REFUSAL && !error_is(error, ERROR_USAGE)) {
        evidence_set_fault(grading->evidence, error->message);
    }
    return NULL;
}
