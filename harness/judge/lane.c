#include "judge/lane.h"

#include "base/parallel.h"
#include "judge/blame.h"
#include "judge/build.h"
#include "judge/estimating.h"
#include "judge/planning.h"
#include "judge/runner.h"
#include "judge/second_opinion.h"
#include "judge/simulation.h"

typedef struct {
    Lane *lane;
    Candidate *const *candidates;
    size_t count;
    GError *error; /* Why there is no bench. */
} Group;

static void *build_beside(void *candidate)
{
    return build_for_device(candidate);
}

/* Gives what the device said if it cannot build the code. */
static char *simulate_and_build(Candidate *candidate, bool *goes_on)
{
    ParallelJob *building = parallel_start(build_beside, candidate);
    *goes_on = simulation_run(candidate) && estimating_run(candidate);
    g_clear_pointer(&candidate->planner, process_free);
    g_clear_pointer(&candidate->simulator, process_free);
    return build_accept(candidate, parallel_finish(building));
}

void lane_examine_one(Candidate *candidate)
{
    bool goes_on = planning_run(candidate);
    if (goes_on && !candidate->only_compiles)
        runner_hire_ahead(candidate);
    goes_on = goes_on && build_compile(candidate) && !candidate->only_compiles;
    g_autofree char *refusal = goes_on ? simulate_and_build(candidate, &goes_on) : NULL;
    if (goes_on && refusal) {
        second_opinion_without_device(candidate, refusal);
    } else if (goes_on && candidate->binaries->len) {
        if (runner_start(candidate))
            runner_check_cases(candidate);
        second_opinion_seek(candidate);
    }
    if (!candidate_is_sound(candidate))
        candidate_dismiss_workers(candidate);
}

/* The first job gets ready what the others will need after their builds. */
static void group_job(size_t index, void *context)
{
    Group *group = context;
    Lane *lane = group->lane;
    if (index > 0) {
        lane_examine_one(group->candidates[index - 1]);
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
    if (!candidate_is_sound(candidate))
        return;
    g_autoptr(GError) error = NULL;
    if (lane->bench || (lane->bench = bench_new(lane->lab, &error)))
        bench_measure(lane->bench, candidate);
    else
        json_set_string(candidate->evidence, "fault", error->message);
    second_opinion_seek(candidate);
    /* The fault may have been the bench's own. */
    if (json_get(candidate->evidence, "fault"))
        g_clear_pointer(&lane->bench, bench_free);
}

static cJSON *examine_again(Lane *lane, const void *submission)
{
    g_autoptr(Candidate) candidate = candidate_new(lane->lab, submission);
    lane_examine_one(candidate);
    lane_measure(lane, candidate);
    return g_steal_pointer(&candidate->evidence);
}

/* Failures are proved last, when the other candidates' workers have gone. */
static void settle(Lane *lane, Docket *docket, DocketEntry **entries, Candidate **candidates,
                   size_t count)
{
    cJSON *unproved[LANE_MAX_GROUP] = {0};
    for (size_t i = 0; i < count; i++) {
        g_autoptr(Candidate) candidate = candidates[i];
        if (docket_is_stopped(docket))
            continue;
        lane_measure(lane, candidate);
        if (blame_needs_proof(candidate->evidence))
            unproved[i] = g_steal_pointer(&candidate->evidence);
        else
            docket_settle(docket, entries[i], g_steal_pointer(&candidate->evidence));
    }
    Inquiry inquiry = {.lane = lane, .examine_again = examine_again};
    for (size_t i = 0; i < count; i++) {
        if (unproved[i] && !docket_is_stopped(docket))
            docket_settle(docket, entries[i],
                          blame_prove(&inquiry, entries[i]->submission, unproved[i]));
        else
            cJSON_Delete(unproved[i]);
    }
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
        bool needs_workers = false;
        for (size_t i = 0; i < count; i++)
            needs_workers |= blame_needs_proof(candidates[i]->evidence);
        if (!needs_workers)
            workshop_rest(lane->lab->workshop);
        settle(lane, docket, entries, candidates, count);
    }
}

void lane_clear(Lane *lane)
{
    g_clear_pointer(&lane->bench, bench_free);
    g_clear_pointer(&lane->lab, lab_free);
}
