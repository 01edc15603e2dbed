#include "judge/candidate.h"

Candidate *candidate_new(Lab *lab, const Submission *submission)
{
    Candidate *candidate = g_new(Candidate, 1);
    *candidate = (Candidate){
        .lab = lab,
        .submission = submission,
        .evidence = cJSON_CreateObject(),
        .plans = g_ptr_array_new_with_free_func(g_free),
        .skipped = g_hash_table_new(NULL, NULL),
        .simulated_cases = cJSON_CreateArray(),
        .device_sources = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
        .binaries = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
    };
    json_set_copy(candidate->evidence, "environment", lab->environment);
    return candidate;
}

bool candidate_fail(Candidate *candidate, const char *stage, const Problem *problem,
                    const GError *cause)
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
        json_set_string(candidate->evidence, "fault", cause->message);
        return false;
    }
    cJSON *failure = json_set(candidate->evidence, "failure", cJSON_CreateObject());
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

bool candidate_fail_run(Candidate *candidate, guint problem, const GError *cause)
{
    candidate_fail(candidate, "run", lab_problem(candidate->lab, problem), cause);
    cJSON *failure = json_get(candidate->evidence, "failure");
    if (failure)
        name_kernel(failure, candidate->plans->pdata[problem]);
    return false;
}

bool candidate_is_sound(const Candidate *candidate)
{
    JSON_FOREACH (found, json_get(candidate->evidence, "cases"))
        if (json_get(found, "wrong"))
            return false;
    return candidate->runner && !json_get(candidate->evidence, "fault") &&
           !json_get(candidate->evidence, "failure");
}

bool candidate_skips(const Candidate *candidate, guint problem)
{
    return g_hash_table_contains(candidate->skipped, GUINT_TO_POINTER(problem));
}

cJSON *candidate_new_case(const Problem *problem, const clg_plan *plan)
{
    cJSON *found = cJSON_CreateObject();
    json_set_string(found, "shape", problem->text);
    if (plan->step_count)
        json_set_number(found, "group", plan->steps[plan->step_count - 1].local.size[0]);
    name_kernel(found, plan);
    return found;
}

cJSON *candidate_add_case(Candidate *candidate, guint problem)
{
    cJSON *evidence = candidate->evidence;
    cJSON *found =
        candidate_new_case(lab_problem(candidate->lab, problem), candidate->plans->pdata[problem]);
    cJSON_AddItemToArray(
        json_get(evidence, "cases") ?: json_set(evidence, "cases", cJSON_CreateArray()), found);
    return found;
}

void candidate_dismiss_workers(Candidate *candidate)
{
    if (candidate->hiring)
        candidate->runner = parallel_finish(g_steal_pointer(&candidate->hiring));
    g_clear_pointer(&candidate->planner, process_free);
    g_clear_pointer(&candidate->simulator, process_free);
    g_clear_pointer(&candidate->runner, process_free);
}

void candidate_free(Candidate *candidate)
{
    candidate_dismiss_workers(candidate);
    g_ptr_array_unref(candidate->plans);
    cJSON_Delete(candidate->simulated_cases);
    g_ptr_array_unref(candidate->device_sources);
    g_hash_table_unref(candidate->skipped);
    g_ptr_array_unref(candidate->binaries);
    cJSON_Delete(candidate->evidence);
    g_free(candidate);
}
