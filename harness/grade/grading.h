/* grading.h: one job on its way through the stages, each of which adds to its evidence. */
#pragma once

#include "grade/context.h"
#include "grade/own_launch.h"

typedef struct {
    const JobCase *of; /* NULL for a size that is only simulated. */
    CaseResult result;
} SimulatedCase;

typedef struct {
    Context *context;
    const Submission *submission;
    Submission *owned_submission; /* The same, when it was made for this grading. */
    Job job;
    OwnLaunches own_launches;
    Evidence *evidence;
    int next_stage; /* See grade/pipeline.h. */
    bool has_ended;

    Process *planner; /* Holds the launch.c, until the simulation ends. */
    Session simulator, runner;
    ParallelJob *building; /* The device's build. Gives a GError, or NULL. */

    /* The virtual GPU's results. They become the evidence's if the device has no say. */
    LIST(SimulatedCase) simulated_cases;
    LIST(const JobCase *) too_long_cases; /* Even for simulation_insist. */
    LIST(Dataset *) spare_datasets;       /* See grading_keep_dataset. */
    guint64 spare_bytes;
    double found_at;    /* The size at which the findings were made. */
    bool ignores_data;  /* No branch or address depends on the inputs. */
    guint64 timed_seed; /* Of the last timed lap's inputs. */
    guint64 only_seed;  /* Unless zero, the plan holds for these inputs alone. */
    double run_seconds; /* Of the last checked run on the device. */

    const Problem *own_size; /* To be timed instead of the task's size; may be NULL. */
    bool is_tuned;           /* Is launched and built for the device that it is on. */
} Grading;

/* Its job has no cases until it is planned. */
Grading *grading_new(Context *context, const Submission *submission);
Grading *grading_new_owning(Context *context, Submission *taken_submission);

/* For one of the task's own kernels. NULL when there is no such file. */
Grading *grading_new_reference(Context *context, const char *name, const Problem *own_size);

/* Files an error under failure or fault, by whose it is, and returns false. where may be NULL. */
bool grading_fail(Grading *grading, FailureMoment moment, const JobCase *where,
                  const GError *cause);

/* Whether nothing has gone wrong so far, on the device or off it. */
bool grading_is_sound(const Grading *grading);

/* Whether the device has no compiler for the job, so that the virtual GPU decides alone. */
bool grading_lacks_compiler(const Grading *grading);

/* A result with nothing found yet. */
CaseResult grading_blank_result(const JobCase *one);

/* Appends one to the evidence. */
CaseResult *grading_add_result(Grading *grading, const JobCase *one);

/* New pages cost more than filling them does, so in a single check the device uses the larger of
 * the virtual GPU's datasets again. The problem must be that of one of the job's cases. */
void grading_keep_dataset(Grading *grading, Dataset *taken_dataset);

/* For the device: one that was kept, or else a new one. It has yet to be filled. */
Dataset *grading_take_dataset(Grading *grading, const Problem *problem, GError **error);

/* Ends the device's build, if one has been started and not finished. */
void grading_stop_build(Grading *grading);

void grading_stop_workers(Grading *grading);

/* Frees all but the evidence, which it returns. */
Evidence *grading_finish(Grading *grading);

void grading_free(Grading *grading);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grading, grading_free)
