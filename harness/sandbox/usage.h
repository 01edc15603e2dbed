/* usage.h: what the operating system says that a process has used. The process cannot forge it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum {
    USAGE_MAX_THREADS = 512,
    /* What takes this many times its time limit without using it up is being starved. */
    USAGE_STARVATION_FACTOR = 20,
};

typedef struct {
    double wall_seconds;
    double cpu_seconds;
    double waiting_seconds;     /* Summed over threads that were ready to run and had no core. */
    double own_waiting_seconds; /* The same for the calling thread, which holds the clock. */
    double eager_seconds[USAGE_MAX_THREADS]; /* Each thread's time on a core or waiting for one. */
} Usage;

double usage_now(void);

Usage usage_read(pid_t pid);

/* An array of pid_t, in the same order for as long as the threads are the same. */
GArray *usage_threads(pid_t pid);

/* One of a thread's files under /proc; empty once the thread has gone. */
char *usage_thread_file(pid_t pid, pid_t thread, const char *name);

/* Roughly how long the span would have taken had the process had its cores to itself. */
double usage_undisturbed_seconds(const Usage *before, const Usage *after, int cores);

/* The same, but exact enough for a lap: the process must have been stopped at both ends, with the
 * same threads. */
double usage_lap_seconds(const Usage *before, const Usage *after, int cores);

/* Address space, used or not. */
size_t usage_mapped_bytes(pid_t pid);

/* Resident memory that is neither a file nor shared. */
size_t usage_private_bytes(pid_t pid);

/* Whether every thread is waiting of its own accord, rather than for a core or the disk. */
bool usage_is_asleep(pid_t pid);
