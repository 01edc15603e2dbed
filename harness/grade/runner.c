#include "grade/runner.h"

#include "base/error.h"

enum {
    CASE_SECONDS = 3,
};

static Process *hire(const Grading *grading, GError **error)
{
    guint64 buffer_bytes = 0;
    for (guint i = 0; i < grading->plans->len; i++)
        if (i != grading->context->model_index)
            buffer_bytes = MAX(buffer_bytes, plan_total_bytes(grading->plans->pdata[i]));
    return worker_pool_acquire(grading->context->pool, ROLE_RUNNER, 2 * buffer_bytes, error);
}

/* If this fails, it is tried again when the runner is needed. */
static void *hire_quietly(void *grading)
{
    return hire(grading, NULL);
}

void runner_open_ahead(Grading *grading)
{
    if (grading->context->device->facts.is_gpu)
        grading->hiring = parallel_start(hire_quietly, grading);
}

bool runner_start(Grading *grading)
{
    const Context *context = grading->context;
    g_autoptr(GError) error = NULL;
    if (grading->hiring)
        grading->runner = parallel_finish(g_steal_pointer(&grading->hiring));
    if (!grading->runner)
        grading->runner = hire(grading, &error);
    for (guint i = 0; !error && i < grading->binaries->len; i++) {
        g_autoptr(Message) request = message_new("load");
        request->blob = g_bytes_ref(grading->binaries->pdata[i]);
        g_autoptr(Message) reply = process_call(grading->runner, request, LIMITS_TRUSTED, &error);
    }
    /* A GPU's kernel cannot act as the worker, and its driver starts threads when it likes. */
    if (!error && !context->device->facts.is_gpu)
        worker_pool_seal(context->pool, grading->runner, &error);
    return !error || grading_fail(grading, "build", NULL, error);
}

static Limits run_limits(const Grading *grading, guint problem, double seconds)
{
    const guint64 buffer_bytes = plan_total_bytes(grading->plans->pdata[problem]);
    return (Limits){seconds, WORKER_MEMORY_BYTES + 2 * buffer_bytes,
                    device_host_cores(grading->context->device)};
}

bool runner_prepare(Grading *grading, guint problem, Region *const *regions, GError **error)
{
    const Limits limits = run_limits(grading, problem, 10);
    const clg_plan *plan = grading->plans->pdata[problem];
    g_autoptr(Message) request = message_new("prepare");
    request->blob = plan_to_bytes(plan);
    for (guint i = 0; i < plan->task_buffer_count; i++)
        request->descriptors[request->descriptor_count++] = regions[i]->descriptor;
    g_autoptr(Message) reply = process_call(grading->runner, request, &limits, error);
    return reply && process_pause(grading->runner, error);
}

bool runner_lap(Grading *grading, guint problem, double limit_seconds, Lap *lap, GError **error)
{
    const Limits limits = run_limits(grading, problem, limit_seconds);
    g_autoptr(Message) request = message_new("run");
    g_autoptr(Message) reply = process_call_timed(grading->runner, request, &limits, &lap->seconds,
                                                  &lap->disturbance, error);
    if (!reply || !grading->context->device->facts.is_gpu)
        return reply;
    /* Our clock would time the copies too. The GPU's own is out of a kernel's reach. */
    const double wall_seconds = lap->seconds / (1 - lap->disturbance);
    *lap = (Lap){json_number(reply->json, "device_seconds", 0), 0};
    return lap->seconds <= wall_seconds ||
           error_set(error, ERROR_MACHINE, "the device's clock disagrees with the machine's");
}

static bool run_case(Grading *grading, guint index, guint rounds, cJSON *found, GError **error)
{
    const Context *context = grading->context;
    g_autoptr(Dataset) dataset = dataset_new(context->reference, context_problem(context, index),
                                             context->device->flushes_denormals, error);
    if (!dataset || !runner_prepare(grading, index, dataset->regions, error))
        return false;
    /* The only shape of a replay is as large as the benchmark's. */
    const double seconds = index < context->checked_count ? CASE_SECONDS : RUNNER_TRUSTED_SECONDS;
    for (guint round = 0; round < rounds && !json_get(found, "wrong"); round++) {
        Lap lap;
        const guint64 seed = context_case_seed(context, index, round);
        if (!dataset_generate(dataset, seed, error) ||
            !runner_lap(grading, index, seconds, &lap, error) ||
            !dataset_check(dataset, found, error))
            return false;
    }
    json_set_flag(found, "right", !json_get(found, "wrong"));
    return true;
}

bool runner_check_first_case(Grading *grading)
{
    g_autoptr(GError) error = NULL;
    if (!run_case(grading, 0, 1, grading_add_case(grading, 0), &error))
        return grading_fail(grading, "run", context_problem(grading->context, 0), error);
    return grading_is_sound(grading);
}

bool runner_check_cases(Grading *grading)
{
    const Context *context = grading->context;
    g_autoptr(GError) error = NULL;
    for (guint i = 0; i < context->checked_count; i++)
        if (!grading_skips(grading, i) &&
            !run_case(grading, i, 1, grading_add_case(grading, i), &error))
            return grading_fail_run(grading, i, error);
    if (grading_is_sound(grading))
        return true;

    for (guint i = 0, ran = 0; i < context->checked_count; i++) {
        if (grading_skips(grading, i))
            continue;
        cJSON *found = cJSON_GetArrayItem(json_get(grading->evidence, "cases"), ran++);
        const guint rounds = context_convincing_rounds(context, i);
        if (json_flag(found, "right") && rounds > 1 && !run_case(grading, i, rounds, found, &error))
            return grading_fail_run(grading, i, error);
    }
    return false;
}
