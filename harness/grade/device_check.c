#include "grade/device_check.h"

enum {
    CASE_SECONDS = 3,
};

bool device_check_start(Grading *grading)
{
    g_autoptr(GError) error = NULL;
    return session_start(&grading->runner, &error) ||
           grading_fail(grading, WHILE_BUILDING, NULL, error);
}

static bool fill(const Context *context, const JobCase *one, guint round, Dataset *dataset,
                 GError **error)
{
    const guint64 seed = context_case_seed(context, one, round);
    Slice *solution = one->use == CASE_CHECKED && !dataset->subject.flushes_denormals
                          ? solved_cases_get(context->solved, one, seed)
                          : NULL;
    if (solution)
        dataset_load(dataset, solution);
    return solution || dataset_generate(dataset, seed, error);
}

static bool run_case(Grading *grading, const JobCase *one, guint rounds, CaseResult *found)
{
    const Context *context = grading->context;
    const bool is_recorded = grading->job.origin == LAUNCH_RECORDED;
    g_autoptr(GError) error = NULL;
    g_autoptr(Dataset) dataset = grading_take_dataset(grading, &one->problem, &error);
    const DeviceRun run = {one->plan, &one->problem, dataset ? dataset->regions : NULL,
                           .seconds = is_recorded ? context->task->host->seconds : CASE_SECONDS};
    bool ran = dataset && session_prepare(&grading->runner, &run, &error);
    for (guint round = 0; ran && round < rounds && !found->wrong.count; round++) {
        g_auto(RunOutcome) outcome = {0};
        ran = fill(context, one, round, dataset, &error) &&
              session_run(&grading->runner, &run, &outcome, &error) &&
              dataset_check(dataset, found, &error);
        grading->run_seconds = g_error_matches(error, PROCESS_ERROR, PROCESS_TIMEOUT)
                                   ? run.seconds
                                   : outcome.lap.seconds;
    }
    if (!ran)
        return grading_fail(grading, WHILE_RUNNING, one, error);
    found->is_right = !found->wrong.count;
    return true;
}

bool device_check_first_case(Grading *grading)
{
    const JobCase *first = grading->job.cases.items;
    return run_case(grading, first, 1, grading_add_result(grading, first)) &&
           grading_is_sound(grading);
}

bool device_check_cases(Grading *grading)
{
    FOR_ITEMS (one, grading->job.cases)
        if (one->use == CASE_CHECKED &&
            !run_case(grading, one, 1, grading_add_result(grading, one)))
            return false;
    if (grading_is_sound(grading))
        return true;
    /* Partial credit must not rest on luck. */
    CaseResult *found = grading->evidence->cases.items;
    FOR_ITEMS (one, grading->job.cases) {
        if (one->use != CASE_CHECKED)
            break;
        const guint rounds = context_convincing_rounds(grading->context, one);
        if (found->is_right && rounds > 1 && !run_case(grading, one, rounds, found))
            break;
        found++;
    }
    return false;
}

bool device_check_recorded(Grading *grading)
{
    grading->timed_seed = context_case_seed(grading->context, grading->job.cases.items, 0);
    device_check_first_case(grading);
    session_stop(&grading->runner);
    return !grading->evidence->fault;
}
