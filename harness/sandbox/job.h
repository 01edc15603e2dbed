/* job.h: runs a whole command, with everything that it starts, under limits on their total.
 *
 * Resource limits bind one process or one user, so the caller traces the job instead: no new
 * process or thread runs before it is counted. The caller stays unconfined and only relays what the
 * job prints. It must have one thread and no other children. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "sandbox/confine.h"

enum {
    JOB_MAX_TASKS = 256, /* Processes and threads, besides JOB_TASKS_PER_CORE. */
    JOB_TASKS_PER_CORE = 4,
    JOB_MAX_DISK_BYTES = 512 << 20,
    JOB_MAX_FILES = 20000,
    JOB_MAX_OUTPUT_BYTES = 8 << 20,
};

typedef struct {
    char *const *command;
    char *const *environment;
    const char *folder;             /* To start in; below the current one, which is the job's. */
    const Confinement *confinement; /* NULL for none. */
    double seconds;                 /* Time lost to other programs does not count. */
    size_t memory_bytes;
} Job;

typedef enum {
    JOB_EXITED,
    JOB_CRASHED,
    JOB_NOT_FOUND,
    JOB_OVER_TIME,
    JOB_OVER_TASKS,
    JOB_OVER_MEMORY,
    JOB_OVER_DISK,
    JOB_OVER_FILE_SIZE,
    JOB_OVER_OUTPUT,
} JobEnding;

typedef struct {
    JobEnding ending;
    long detail; /* The exit status, the signal, or the limit in seconds, tasks or MiB. */
} JobEnd;

/* Nothing of the job's is left running afterwards. An error is the machine's fault. */
bool job_run(const Job *job, JobEnd *end, GByteArray *output, GError **error);
