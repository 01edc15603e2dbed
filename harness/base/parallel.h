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
