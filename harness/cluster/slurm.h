/* slurm.h: Slurm, through its own commands. A run's jobs are known by their name alone, so there is
 * no record of them to lose. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *partition, *time; /* NULL leaves each to the cluster. */
    const char *gres;             /* NULL asks for one GPU where the partition has any. */
    char **sbatch_arguments;      /* May be NULL. */
    int jobs;                     /* Zero fits the class. */
} SlurmOptions;

typedef struct {
    const char *name;
    const char *log;    /* In an array, the element's number and ".log" are added. */
    const char *script; /* Shell commands. */
    const char *array;  /* Such as "1,3,4", for jobs that grade; NULL for one that needs no GPU. */
    guint64 after;      /* A job that must have ended first, in whatever way; or zero. */
} SlurmJob;

/* Returns the job's id, or zero. A refusal is ERROR_USAGE, in sbatch's words. */
guint64 slurm_submit(const SlurmOptions *options, const SlurmJob *job, GError **error);

typedef struct {
    int running, waiting; /* Array elements and single jobs alike. */
    char reason[64];      /* Why an array element is waiting; may be empty. */
    bool was_cancelled;   /* The newest single job, that is. */
} SlurmQueue;

/* This user's jobs of that name. */
bool slurm_queue(const char *name, SlurmQueue *queue, GError **error);
