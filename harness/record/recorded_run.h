/* recorded_run.h: one program as it was recorded, with the advice that follows from the recording.
 */
#pragma once

#include "record/buffer_mapping.h"
#include "record/host_calls.h"
#include "record/host_project.h"
#include "submission/submission.h"

typedef struct {
    const Submission *submission;
    HostEvidence evidence;
    GError *fault; /* Of the machine's. */
    HostOutcome outcome;
    Passes *passes; /* NULL when nothing was launched. */
    /* For each pass, an array of BufferMapping. Empty when the passes cannot be replayed. */
    GPtrArray *mappings;
    const RecordedCall *failed_build; /* Of the kernels, when it stopped the program. */
    bool has_own_error; /* A line of the student's does not compile, or an OpenCL call failed. */
    bool blames_file;   /* Its last words are about a file, which the sandbox may have refused. */
} RecordedRun;

/* Builds and runs the files. Safe to call from several threads. */
RecordedRun *recorded_run_new(const HostSetup *setup, const Submission *submission,
                              const GPtrArray *files);

/* Says why the program cannot be graded. call and detail may be NULL. */
void recorded_run_needs_review(RecordedRun *recorded, ReviewReason reason, const RecordedCall *call,
                               const char *detail);

/* Whether there is still something to replay. */
bool recorded_run_is_open(const RecordedRun *recorded);

void recorded_run_free(RecordedRun *recorded);
