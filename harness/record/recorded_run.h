/* recorded_run.h: one program as it was recorded, with the advice that follows from the recording.
 */
#pragma once

#include "record/host_calls.h"
#include "record/host_project.h"
#include "record/model.h"
#include "record/passes.h"
#include "record/reduced_sizes.h"
#include "submission/submission.h"

typedef struct {
    const Submission *submission;
    HostEvidence evidence;
    GError *fault; /* Of the machine's. */
    HostOutcome outcome;
    SizeScale scale; /* SCALE_FULL also when the sizes were not found. */
    Commands commands;
    Passes passes;                    /* Empty when they cannot be replayed. */
    const RecordedCall *failed_build; /* Of the kernels, when it stopped the program. */
    bool is_cuda;                     /* It was built with the commands for CUDA. */
    bool has_own_error; /* A line of the student's does not compile, or an OpenCL call failed. */
    bool blames_file;   /* Its last words are about a file, which the sandbox may have refused. */
} RecordedRun;

/* Builds and runs the files. Safe to call from several threads. A task with a model solution needs
 * the model for that scale, or else no passes are looked for. */
RecordedRun *recorded_run_new(const HostSetup *setup, const Submission *submission,
                              const GPtrArray *files, SizeScale scale, Model *model);

/* Returns the finding, which may have been there already. call may be NULL. */
HostFinding *recorded_run_add_finding(RecordedRun *recorded, Rule rule, const RecordedCall *call);

/* Says why the program cannot be graded. call and detail may be NULL. */
void recorded_run_needs_review(RecordedRun *recorded, ReviewReason reason, const RecordedCall *call,
                               const char *detail);

/* The same, quoting the call and its buffer. */
void recorded_run_doubts_call(RecordedRun *recorded, ReviewReason reason, const RecordedCall *call);

/* Whether there is still something to replay. */
bool recorded_run_is_open(const RecordedRun *recorded);

void recorded_run_free(RecordedRun *recorded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordedRun, recorded_run_free)
