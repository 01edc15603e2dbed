/* host_take.h: one program as it was recorded, with the advice that follows from the recording. */
#pragma once

#include "judge/host_calls.h"
#include "judge/host_project.h"
#include "judge/lab.h"
#include "plan/replay.h"

typedef struct {
    const Submission *submission;
    cJSON *host;   /* The evidence's "host". */
    GError *fault; /* Of the machine's. */
    HostOutcome outcome;
    Passes *passes;      /* NULL when nothing was launched. */
    GPtrArray *readings; /* For each pass, an array of Reading; empty when there is a doubt. */
    const RecordedCall *failed_build; /* Of the kernels, when it stopped the program. */
    bool has_own_error; /* A line of the student's does not compile, or an OpenCL call failed. */
    bool blames_file;   /* Its last words are about a file, which the sandbox may have refused. */
} Take;

/* Builds and runs the files. Safe to call from several threads. */
Take *take_record(const Lab *lab, const HostBench *bench, const Submission *submission,
                  const GPtrArray *files);

/* Says why the program cannot be graded. call and detail may be NULL. */
void take_doubt(Take *take, const char *reason, const RecordedCall *call, const char *detail);

/* Whether there is still something to replay. */
bool take_is_open(const Take *take);

void take_free(Take *take);
