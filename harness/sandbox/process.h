/* process.h: one worker as clgrade sees it: requests under limits, and whose fault a failure is. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "sandbox/message.h"

/* What a worker did wrong. A fault of the machine is ERROR_MACHINE instead. */
#define PROCESS_ERROR (process_error_quark())
GQuark process_error_quark(void);

typedef enum {
    PROCESS_TIMEOUT,     /* The message is the limit. */
    PROCESS_OVER_MEMORY, /* Likewise. */
    PROCESS_OVER_OUTPUT, /* Likewise. */
    PROCESS_OVER_DEVICE, /* The device refused a launch; the message is the driver's word. */
    PROCESS_CRASH,       /* The message says how. */
    PROCESS_STALLED,     /* A timeout that was spent waiting, not computing. */
} ProcessErrorCode;

enum {
    PROCESS_MAX_OUTPUT_BYTES = 256 << 10,
    PROCESS_MAX_FILE_BYTES = 64 << 20,
};

typedef struct {
    double seconds; /* Time lost to other programs does not count. */
    size_t memory_bytes;
    int cores; /* That the work can keep busy. */
} Limits;

/* For requests that involve nothing of a student's. */
#define LIMITS_TRUSTED (&(const Limits){60, G_MAXSIZE, 1})

typedef struct Process Process;

/* An unconfined worker with exactly this environment, in a new folder. */
Process *process_spawn(char *const *environment, GError **error);

/* A copy of an unconfined worker, with all that it has loaded, in a new folder. */
Process *process_fork(Process *original, GError **error);

const char *process_folder(const Process *process);

/* From now on a student's code may be speaking, so failures are never put down to the machine on
 * the worker's word. */
void process_distrust(Process *process);

/* Calls end with an error soon after another thread sets the flag, which must outlive them. */
void process_give_up_when(Process *process, const gboolean *flag);

/* The reply is untrusted. After a failure the worker is of no further use. */
Message *process_call(Process *process, const Message *request, const Limits *limits,
                      GError **error);

/* Gives each thread but the first a core of its own. Threads that are woken together would often
 * share one until the scheduler's next tick, which is a third of a lap. */
void process_spread(Process *process);

/* Stops every thread until the next call. */
bool process_pause(Process *process, GError **error);

/* A call to a paused worker that pauses it again. seconds covers all the time that it could run,
 * less what other programs took from it; disturbance is that share. */
Message *process_call_timed(Process *process, const Message *request, const Limits *limits,
                            double *seconds, double *disturbance, GError **error);

/* The start of what it printed, as valid UTF-8. */
char *process_output(const Process *process);

/* Kills it and its children, and removes its folder. */
void process_free(Process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Process, process_free)
