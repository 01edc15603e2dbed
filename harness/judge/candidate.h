/* candidate.h: one submission on its way through the stages, each of which adds to its evidence.
 * Lines in evidence are lines of a unit's text.
 *
 *   environment  As in the result.
 *   fault        Text: something went wrong that is not the student's doing.
 *   failure      {stage: plan|build|run, kind, detail, shape, kernel}: what stopped it. kind is
 *                timeout, memory, output, device, crash, plan (past a limit) or launch (a
 *                mistake); the last two add refusal, for which see plan/refusal.h.
 *                was_idle marks a timeout that was spent waiting. The virtual GPU's failures add
 *                ending (vgpu/gpu.h) and stop, a finding that says where.
 *   builds       [{built, log, device_log}], one for each unit; launch_build is the same for
 * launch.c. kernels      See plan/bind.h, whose notes are here too. cases        [{shape, group,
 * kernel, ...}] with the findings of task/dataset.h. kernel is there when the plan launches no
 * other. simulation   See judge/simulation.h. device_trouble  See judge/second_opinion.h. timing
 * See judge/bench.h. */
#pragma once

#include "base/parallel.h"
#include "judge/lab.h"
#include "plan/plan.h"
#include "submission/submission.h"
#include "task/dataset.h"

typedef struct {
    Lab *lab;
    const Submission *submission;
    cJSON *evidence;
    GPtrArray *plans;    /* clg_plan, one for each of the lab's problems. */
    GHashTable *skipped; /* Indices of the problems that are not for it. Their plans are empty. */
    Process *planner;    /* With its launch.c, until the simulation ends. */
    Process *simulator;
    cJSON *simulated_cases;
    GPtrArray *device_sources, *binaries; /* GBytes, one for each unit. */
    guint64 timed_seed;                   /* Of the last timed lap's inputs. */
    Process *runner;
    ParallelJob *hiring;    /* Gives a runner, or NULL: see runner_hire_ahead. */
    bool binds_by_position; /* Its plans are the student's, though it has no launch.c. */
    bool is_reference;  /* tuned.cl, which is launched and built for the device that it is on. */
    bool only_compiles; /* Its examination ends once it has compiled: see judge/blame.h. */
} Candidate;

Candidate *candidate_new(Lab *lab, const Submission *submission);

/* Files an error under failure or fault, by whose it is, and returns false. problem may be NULL. */
bool candidate_fail(Candidate *candidate, const char *stage, const Problem *problem,
                    const GError *cause);

/* The same, for an error in running one of its plans. */
bool candidate_fail_run(Candidate *candidate, guint problem, const GError *cause);

/* Whether nothing has gone wrong so far, and every output has been right. */
bool candidate_is_sound(const Candidate *candidate);

bool candidate_skips(const Candidate *candidate, guint problem);

/* Appends a case to the evidence. */
cJSON *candidate_add_case(Candidate *candidate, guint problem);

cJSON *candidate_new_case(const Problem *problem, const clg_plan *plan);

void candidate_dismiss_workers(Candidate *candidate);

void candidate_free(Candidate *candidate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Candidate, candidate_free)
