/* host_replay.h: runs a recorded program's passes in clean workers, on our inputs and our clock.
 * Functions that return evidence leave "host" out of it, but set the take's programs. */
#pragma once

#include "record/recorded_run.h"

typedef struct Replayer Replayer;

Replayer *replayer_new(Context *context);

/* Checks every pass, for safety too, and times the fastest. Nothing else of ours may be running.
 * Returns NULL when it has set a doubt on the take. */
cJSON *replayer_run(Replayer *replayer, RecordedRun *recorded);

/* The evidence of building the kernels that the program failed to build; NULL, with a doubt, if
 * they build for us. */
cJSON *replayer_explain_build(Replayer *replayer, RecordedRun *recorded);

/* For a task with a fixed interface: the first pass's kernels, with its group size and options, as
 * a submission for grader_kernels. NULL, with a doubt, when they cannot be had. */
Submission *replayer_kernels(const Replayer *replayer, RecordedRun *recorded);

/* Whether the program launches just what the task's own plan would at that size. Then the evidence
 * of replayer_kernels, whose "kernels" these are, holds for the program too. */
bool replayer_is_standard(const Replayer *replayer, const RecordedRun *recorded,
                          const cJSON *kernels);

void replayer_free(Replayer *replayer);
