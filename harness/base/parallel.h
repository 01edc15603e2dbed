/* parallel.h: spreads independent jobs over the cores that this process may use. */
#pragma once

#include <glib.h>
#include <stdbool.h>

int parallel_cores(void);

/* Calls job for every index below count, on this thread too, and returns when all are done. */
void parallel_for(size_t count, int threads, void (*job)(size_t index, void *context),
                  void *context);

/* The same on all cores, for jobs that can fail. Gives one of their errors. */
bool parallel_try(size_t count, bool (*job)(size_t index, void *context, GError **error),
                  void *context, GError **error);

/* One job that runs beside its caller. */
typedef struct ParallelJob ParallelJob;

/* Never fails: if no thread can be started, parallel_finish runs the function itself. */
ParallelJob *parallel_start(void *(*function)(void *data), void *data);

/* Waits for the job, frees it, and gives what its function returned. */
void *parallel_finish(ParallelJob *job);
