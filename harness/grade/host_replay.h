/* host_replay.h: makes jobs of a recorded program, and chooses the one whose evidence stands. The
 * jobs run in clean workers, on our inputs and our clock. */
#pragma once

#include "grade/grading.h"

/* For a task with a fixed interface: the first pass's kernels, with its group size and options, to
 * be launched as the task says. NULL when there is no such job. */
Grading *host_replay_at_task_sizes(Context *context, RecordedRun *recorded);

/* Takes that job's evidence, or NULL. Unless the program launches just what that job did, checks
 * every pass, for safety too, and times the fastest. Nothing else of ours may be running. */
Evidence *host_replay(Context *context, RecordedRun *recorded, Evidence *at_task_sizes);
