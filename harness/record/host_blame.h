/* host_blame.h: proves that a whole program's failure is the student's own. It is grade/blame.h
 * for the build and the run, with the task's starter as the code that is known to be right. */
#pragma once

#include "record/recorded_run.h"

typedef struct HostBlame HostBlame;

/* Takes the starter's SourceFiles, which are NULL if the task has none. They are built and run
 * only when that is needed, and only once. */
HostBlame *host_blame_new(const HostSetup *setup, GPtrArray *starter);

/* Whether the failure could be the work of other programs that ran beside it. */
bool host_blame_needs_repeat(const RecordedRun *recorded);

/* Turns a failure that cannot be proved into a fault or a reason for review. */
void host_blame_prove(HostBlame *blame, const Task *task, RecordedRun *recorded);

void host_blame_free(HostBlame *blame);
