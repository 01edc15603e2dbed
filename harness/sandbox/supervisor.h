/* supervisor.h: runs a whole command, with everything that it starts, under limits on their total.
 *
 * Resource limits bind one process or one user, so the caller traces the job instead: no new
 * process or thread runs before it is counted. The caller stays unconfined and only relays what the
 * job prints. It must have one thread and no other children. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "sandbox/confine.h"

enum {
    COMMAND_MAX_TASKS = 256, /* Processes and threads, besides COMMAND_TASKS_PER_CORE. */
    COMMAND_TASKS_PER_CORE = 4,
    COMMAND_MAX_DISK_BYTES = 512 << 20,
    COMMAND_MAX_FILES = 20000,
    COMMAND_MAX_OUTPUT_BYTES = 8 << 20,
};

typedef struct {
    char *const *command;
    char *const *environment;
    const char *folder;             /* To start in; below the current one, which is the job's. */
    const Confinement *confinement; /* NULL for none. */
    double seconds;                 /* Time lost to other programs does not count. */
    size_t memory_bytes;
    size_t extra_bytes; /* Of disk, besides COMMAND_MAX_DISK_BYTES. */
} SupervisedCommand;

typedef enum {
    COMMAND_EXITED,
    COMMAND_CRASHED,
    COMMAND_NOT_FOUND,
    COMMAND_OVER_TIME,
    COMMAND_OVER_TASKS,
    COMMAND_OVER_MEMORY,
    COMMAND_OVER_DISK,
    COMMAND_OVER_FILE_SIZE,
    COMMAND_OVER_OUTPUT,
} CommandEnding;

typedef struct {
    CommandEnding ending;
    long detail; /* The exit status, the signal, or the limit in seconds, tasks or MiB. */
} CommandEnd;

/* Nothing of the job's is left running afterwards. An error is the machine's fault. */
bool supervisor_run(const SupervisedCommand *job, CommandEnd *end, GByteArray *output,
                    GError **error);
