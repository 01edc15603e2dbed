/* host_replay.h: grades a program that was recorded at its own size. A task with a fixed interface
 * has its kernels launched at the task's sizes too. */
#pragma once

#include "grade/grading.h"

/* For a task with a fixed interface: the first pass's kernels, with its group size and options, to
 * be launched as the task says. NULL when there is no such job. */
Grading *host_replay_at_task_sizes(Context *context, RecordedRun *recorded);

/* Takes that job's evidence, or NULL. Unless the program launches just what that job did, checks
 * every pass, for safety too, and times the fastest. Nothing else of ours may be running. */
Evidence *host_replay(Context *context, RecordedRun *recorded, Evidence *at_task_sizes);

/* Takes the passes' evidence, or NULL, and adds what building and running the program showed. */
Evidence *host_replay_add_run(const Context *context, const RecordedRun *recorded,
                              Evidence *passes);
