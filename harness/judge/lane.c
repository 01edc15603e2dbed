#include "judge/lane.h"

#include "base/parallel.h"
#include "judge/build.h"
#include "judge/planning.h"
#include "judge/runner.h"
#include "judge/simulation.h"
#include "judge/warps.h"

typedef struct {
    Lane *lane;
    Candidate *const *candidates;
    size_t count;
    GError *error; /* Why there is no bench. */
} Group;

static void *simulate(void *candidate)
{
    return simulation_run(candidate);
}

static void examine(Candidate *candidate)
{
    if (!planning_run(candidate))
        return;
    runner_hire_ahead(candidate);
    const bool built = build_compile(candidate);
    if (built)
        json_set(candidate->evidence, "work_items", warps_scaled_work_items(candidate));
    GThread *simulation = built ? g_thread_new("simulation", simulate, candidate) : NULL;
    if (!built || !build_extract(candidate) || !runner_start(candidate) ||
        !runner_check_cases(candidate))
        candidate_dismiss_workers(candidate);
    if (simulation)
        json_set(candidate->evidence, "simulation", g_thread_join(simulation));
}

/* The first job gets ready what the others will need after their builds. */
static void group_job(size_t index, void *context)
{
    Group *group = context;
    Lane *lane = group->lane;
    if (index > 0) {
        examine(group->candidates[index - 1]);
    } else if (!lane->bench) {
        workshop_prepare(lane->lab->workshop, ROLE_SIMULATOR);
        lane->bench = bench_new(lane->lab, &group->error);
    }
}

void lane_examine(Lane *lane, Candidate *const *candidates, size_t count)
{
    Group group = {lane, candidates, count, NULL};
    if (count > 2)
        workshop_expect_many(lane->lab->workshop);
    parallel_for(count + 1, parallel_cores(), group_job, &group);
    for (size_t i = 0; group.error && i < count; i++)
        json_set_string(candidates[i]->evidence, "fault", group.error->message);
    g_clear_error(&group.error);
}

void lane_measure(Lane *lane, Candidate *candidate)
{
    if (candidate_is_sound(candidate))
        bench_measure(lane->bench, candidate);
}

size_t lane_take(Lane *lane, Docket *docket, DocketEntry *entries[LANE_MAX_GROUP])
{
    return docket_take(docket, lane->lab, entries, MIN(LANE_MAX_GROUP, 8 * parallel_cores()));
}

void lane_finish(Lane *lane, Docket *docket, DocketEntry *entries[LANE_MAX_GROUP], size_t count)
{
    for (; count; count = lane_take(lane, docket, entries)) {
        Candidate *candidates[LANE_MAX_GROUP] = {0};
        for (size_t i = 0; i < count; i++)
            candidates[i] = candidate_new(lane->lab, entries[i]->submission);
        lane_examine(lane, candidates, count);
        workshop_rest(lane->lab->workshop);
        bool all_settled = true;
        for (size_t i = 0; i < count; i++) {
            g_autoptr(Candidate) candidate = candidates[i];
            if (docket_is_stopped(docket))
                continue;
            lane_measure(lane, candidate);
            all_settled &= docket_settle(docket, entries[i], g_steal_pointer(&candidate->evidence));
        }
        /* The fault may have been the bench's own. */
        if (!all_settled)
            g_clear_pointer(&lane->bench, bench_free);
    }
}

void lane_clear(Lane *lane)
{
    g_clear_pointer(&lane->bench, bench_free);
    g_clear_pointer(&lane->lab, lab_free);
}
