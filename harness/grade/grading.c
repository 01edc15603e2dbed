#include "grade/grading.h"

Grading *grading_new(Context *context, const Submission *submission)
{
    Grading *grading = g_new(Grading, 1);
    *grading = (Grading){
        .context = context,
        .submission = submission,
        .evidence = cJSON_CreateObject(),
        .plans = g_ptr_array_new_with_free_func(g_free),
        .skipped = g_hash_table_new(NULL, NULL),
        .simulated_cases = cJSON_CreateArray(),
        .device_sources = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
        .binaries = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
    };
    json_set_copy(grading->evidence, "environment", context->environment);
    return grading;
}

bool grading_fail(Grading *grading, const char *stage, const Problem *problem, const GError *cause)
{
    static const char *const kinds[] = {
        [PROCESS_TIMEOUT] = "timeout",    [PROCESS_OVER_MEMORY] = "memory",
        [PROCESS_OVER_OUTPUT] = "output", [PROCESS_OVER_DEVICE] = "device",
        [PROCESS_CRASH] = "crash",        [PROCESS_STALLED] = "timeout",
    };
    static const char *const refusal_kinds[] = {
        [REFUSAL_LIMIT] = "plan", [REFUSAL_MISTAKE] = "launch"};
    const bool is_refusal = cause->domain == PLAN_REFUSAL;
    if (cause->domain != PROCESS_ERROR && !is_refusal) {
        json_set_string(grading->evidence, "fault", cause->message);
        return false;
    }
    cJSON *failure = json_set(grading->evidence, "failure", cJSON_CreateObject());
    json_set_string(failure, "stage", stage);
    json_set_string(failure, "kind", (is_refusal ? refusal_kinds : kinds)[cause->code]);
    if (is_refusal)
        json_set(failure, "refusal", refusal_to_json(cause));
    if (g_error_matches(cause, PROCESS_ERROR, PROCESS_STALLED))
        json_set_flag(failure, "was_idle", true);
    json_set_string(failure, "detail", cause->message);
    json_set_string(failure, "shape", problem ? problem->text : NULL);
    return false;
}

/* With several kernels in the plan, there is no telling which is at fault. */
static void name_kernel(cJSON *json, const clg_plan *plan)
{
    const char *only = NULL;
    for (const clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (step->kind != CLG_LAUNCH)
            continue;
        if (only && !g_str_equal(only, step->kernel))
            return;
        only = step->kernel;
    }
    json_set_string(json, "kernel", only);
}

bool grading_fail_run(Grading *grading, guint problem, const GError *cause)
{
    grading_fail(grading, "run", context_problem(grading->context, problem), cause);
    cJSON *failure = json_get(grading->evidence, "failure");
    if (failure)
        name_kernel(failure, grading->plans->pdata[problem]);
    return false;
}

bool grading_is_sound(const Grading *grading)
{
    JSON_FOREACH (found, json_get(grading->evidence, "cases"))
        if (json_get(found, "wrong"))
            return false;
    return grading->runner && !json_get(grading->evidence, "fault") &&
           !json_get(grading->evidence, "failure");
}

bool grading_skips(const Grading *grading, guint problem)
{
    return g_hash_table_contains(grading->skipped, GUINT_TO_POINTER(problem));
}

cJSON *grading_new_case(const Problem *problem, const clg_plan *plan)
{
    cJSON *found = cJSON_CreateObject();
    json_set_string(found, "shape", problem->text);
    if (plan->step_count)
        json_set_number(found, "group", plan->steps[plan->step_count - 1].local.size[0]);
    name_kernel(found, plan);
    return found;
}

cJSON *grading_add_case(Grading *grading, guint problem)
{
    cJSON *evidence = grading->evidence;
    cJSON *found = grading_new_case(context_problem(grading->context, problem),
                                    grading->plans->pdata[problem]);
    cJSON_AddItemToArray(
        json_get(evidence, "cases") ?: json_set(evidence, "cases", cJSON_CreateArray()), found);
    return found;
}

void grading_dismiss_workers(Grading *grading)
{
    if (grading->hiring)
        grading->runner = parallel_finish(g_steal_pointer(&grading->hiring));
    g_clear_pointer(&grading->planner, process_free);
    g_clear_pointer(&grading->simulator, process_free);
    g_clear_pointer(&grading->runner, process_free);
}

void grading_free(Grading *grading)
{
    grading_dismiss_workers(grading);
    g_ptr_array_unref(grading->plans);
    cJSON_Delete(grading->simulated_cases);
    g_ptr_array_unref(grading->device_sources);
    g_hash_table_unref(grading->skipped);
    g_ptr_array_unref(grading->binaries);
    cJSON_Delete(grading->evidence);
    g_free(grading);
}
