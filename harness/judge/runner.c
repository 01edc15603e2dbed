#include "judge/runner.h"

#include "base/error.h"

enum {
    CASE_SECONDS = 3,
};

static Process *hire(const Candidate *candidate, GError **error)
{
    guint64 buffer_bytes = 0;
    for (guint i = 0; i < candidate->plans->len; i++)
        if (i != candidate->lab->model_index)
            buffer_bytes = MAX(buffer_bytes, plan_total_bytes(candidate->plans->pdata[i]));
    return workshop_hire(candidate->lab->workshop, ROLE_RUNNER, 2 * buffer_bytes, error);
}

/* If this fails, it is tried again when the runner is needed. */
static void *hire_quietly(void *candidate)
{
    return hire(candidate, NULL);
}

void runner_hire_ahead(Candidate *candidate)
{
    if (candidate->lab->device->facts.is_gpu)
        candidate->hiring = parallel_start(hire_quietly, candidate);
}

bool runner_start(Candidate *candidate)
{
    const Lab *lab = candidate->lab;
    g_autoptr(GError) error = NULL;
    if (candidate->hiring)
        candidate->runner = parallel_finish(g_steal_pointer(&candidate->hiring));
    if (!candidate->runner)
        candidate->runner = hire(candidate, &error);
    for (guint i = 0; !error && i < candidate->binaries->len; i++) {
        g_autoptr(Message) request = message_new("load");
        request->blob = g_bytes_ref(candidate->binaries->pdata[i]);
        g_autoptr(Message) reply = process_call(candidate->runner, request, LIMITS_TRUSTED, &error);
    }
    /* A GPU's kernel cannot act as the worker, and its driver starts threads when it likes. */
    if (!error && !lab->device->facts.is_gpu)
        workshop_seal(lab->workshop, candidate->runner, &error);
    return !error || candidate_fail(candidate, "build", NULL, error);
}

static Limits run_limits(const Candidate *candidate, guint problem, double seconds)
{
    const guint64 buffer_bytes = plan_total_bytes(candidate->plans->pdata[problem]);
    return (Limits){seconds, WORKER_MEMORY_BYTES + 2 * buffer_bytes,
                    device_host_cores(candidate->lab->device)};
}

bool runner_prepare(Candidate *candidate, guint problem, Region *const *regions, GError **error)
{
    const Limits limits = run_limits(candidate, problem, 10);
    const clg_plan *plan = candidate->plans->pdata[problem];
    g_autoptr(Message) request = message_new("prepare");
    request->blob = plan_to_bytes(plan);
    for (guint i = 0; i < plan->task_buffer_count; i++)
        request->descriptors[request->descriptor_count++] = regions[i]->descriptor;
    g_autoptr(Message) reply = process_call(candidate->runner, request, &limits, error);
    return reply && process_pause(candidate->runner, error);
}

bool runner_lap(Candidate *candidate, guint problem, double limit_seconds, Lap *lap, GError **error)
{
    const Limits limits = run_limits(candidate, problem, limit_seconds);
    g_autoptr(Message) request = message_new("run");
    g_autoptr(Message) reply = process_call_timed(candidate->runner, request, &limits,
                                                  &lap->seconds, &lap->disturbance, error);
    if (!reply || !candidate->lab->device->facts.is_gpu)
        return reply;
    /* Our clock would time the copies too. The GPU's own is out of a kernel's reach. */
    const double wall_seconds = lap->seconds / (1 - lap->disturbance);
    *lap = (Lap){json_number(reply->json, "device_seconds", 0), 0};
    return lap->seconds <= wall_seconds ||
           error_set(error, ERROR_MACHINE, "the device's clock disagrees with the machine's");
}

static bool run_case(Candidate *candidate, guint index, guint rounds, cJSON *found, GError **error)
{
    const Lab *lab = candidate->lab;
    g_autoptr(Dataset) dataset =
        dataset_new(lab->reference, lab_problem(lab, index), lab->device->flushes_denormals, error);
    if (!dataset || !runner_prepare(candidate, index, dataset->regions, error))
        return false;
    /* The only shape of a replay is as large as the benchmark's. */
    const double seconds = index < lab->checked_count ? CASE_SECONDS : RUNNER_TRUSTED_SECONDS;
    for (guint round = 0; round < rounds && !json_get(found, "wrong"); round++) {
        Lap lap;
        const guint64 seed = lab_case_seed(lab, index, round);
        if (!dataset_generate(dataset, seed, error) ||
            !runner_lap(candidate, index, seconds, &lap, error) ||
            !dataset_check(dataset, found, error))
            return false;
    }
    json_set_flag(found, "right", !json_get(found, "wrong"));
    return true;
}

bool runner_check_first_case(Candidate *candidate)
{
    g_autoptr(GError) error = NULL;
    if (!run_case(candidate, 0, 1, candidate_add_case(candidate, 0), &error))
        return candidate_fail(candidate, "run", lab_problem(candidate->lab, 0), error);
    return candidate_is_sound(candidate);
}

bool runner_check_cases(Candidate *candidate)
{
    const Lab *lab = candidate->lab;
    g_autoptr(GError) error = NULL;
    for (guint i = 0; i < lab->checked_count; i++)
        if (!candidate_skips(candidate, i) &&
            !run_case(candidate, i, 1, candidate_add_case(candidate, i), &error))
            return candidate_fail_run(candidate, i, error);
    if (candidate_is_sound(candidate))
        return true;

    for (guint i = 0, ran = 0; i < lab->checked_count; i++) {
        if (candidate_skips(candidate, i))
            continue;
        cJSON *found = cJSON_GetArrayItem(json_get(candidate->evidence, "cases"), ran++);
        const guint rounds = lab_convincing_rounds(lab, i);
        if (json_flag(found, "right") && rounds > 1 &&
            !run_case(candidate, i, rounds, found, &error))
            return candidate_fail_run(candidate, i, error);
    }
    return false;
}
