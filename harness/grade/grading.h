/* grading.h: one submission on its way through the stages, each of which adds to its evidence.
 * Lines in evidence are lines of a unit's text.
 *
 *   environment  As in the result.
 *   fault        Text: something went wrong that is not the student's doing.
 *   failure      {stage: plan|build|run, kind, detail, shape, kernel}: what stopped it. kind is
 *                timeout, memory, output, device, crash, plan (past a limit) or launch (a
 *                mistake); the last two add refusal, for which see job/refusal.h.
 *                was_idle marks a timeout that was spent waiting. The virtual GPU's failures add
 *                ending (vgpu/gpu.h) and stop, a finding that says where.
 *   builds       [{built, log, device_log}], one for each unit; launch_build is the same for
 * launch.c. kernels      See job/bind.h, whose notes are here too. cases        [{shape, group,
 * kernel, ...}] with the findings of task/dataset.h. kernel is there when the plan launches no
 * other. simulation   See grade/simulation.h. device_trouble  See grade/second_opinion.h. timing
 * See grade/benchmark.h. */
#pragma once

#include "base/parallel.h"
#include "grade/context.h"
#include "job/plan.h"
#include "submission/submission.h"
#include "task/dataset.h"

typedef struct {
    Context *context;
    const Submission *submission;
    cJSON *evidence;
    GPtrArray *plans;    /* clg_plan, one for each of the context's problems. */
    GHashTable *skipped; /* Indices of the problems that are not for it. Their plans are empty. */
    Process *planner;    /* With its launch.c, until the simulation ends. */
    Process *simulator;
    cJSON *simulated_cases;
    GPtrArray *device_sources, *binaries; /* GBytes, one for each unit. */
    guint64 timed_seed;                   /* Of the last timed lap's inputs. */
    Process *runner;
    ParallelJob *hiring;    /* Gives a runner, or NULL: see runner_open_ahead. */
    bool binds_by_position; /* Its plans are the student's, though it has no launch.c. */
    bool is_reference;  /* tuned.cl, which is launched and built for the device that it is on. */
    bool only_compiles; /* Its examination ends once it has compiled: see grade/blame.h. */
} Grading;

Grading *grading_new(Context *context, const Submission *submission);

/* Files an error under failure or fault, by whose it is, and returns false. problem may be NULL. */
bool grading_fail(Grading *grading, const char *stage, const Problem *problem, const GError *cause);

/* The same, for an error in running one of its plans. */
bool grading_fail_run(Grading *grading, guint problem, const GError *cause);

/* Whether nothing has gone wrong so far, and every output has been right. */
bool grading_is_sound(const Grading *grading);

bool grading_skips(const Grading *grading, guint problem);

/* Appends a case to the evidence. */
cJSON *grading_add_case(Grading *grading, guint problem);

cJSON *grading_new_case(const Problem *problem, const clg_plan *plan);

void grading_dismiss_workers(Grading *grading);

void grading_free(Grading *grading);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grading, grading_free)
