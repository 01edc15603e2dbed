/* reference.h: a task's reference.c, compiled on first use and loaded into this process. It is the
 * instructor's code and trusted, but a crash in it is caught and becomes our fault. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "task/clgrade_task.h"
#include "task/task.h"

typedef struct {
    const clg_task *task;
    int buffer_count;
    void *library;
    int descriptor;
    /* For a model solution, whose one output may have a mean error of so many times the task's
     * tolerance; otherwise NULL. */
    bool (*is_close)(const clg_shape *shape, const guint32 *output, double tolerances);
} Reference;

/* A shape, with what the reference says about it. */
typedef struct {
    clg_shape shape;
    guint64 lengths[CLG_MAX_TASK_BUFFERS];
    clg_work work;
    double n;       /* The product of the sizes. */
    char text[160]; /* "n = 1000" */
} Problem;

/* A hash of every file in the task's reference folder, and of its form. A missing reference.c is
 * ERROR_USAGE. */
char *reference_hash(const Task *task, GError **error);

/* Whether loading it will need no compiler. */
bool reference_is_compiled(const char *hash);

/* The compiler keeps its temporary files in scratch. */
Reference *reference_load(const Task *task, const char *hash, const char *scratch, GError **error);

/* Runs a function that calls into a reference. */
bool reference_guard(void (*function)(void *context), void *context, GError **error);

/* An array of Problem: the checked shapes, then the simulated ones, then the benchmark for the
 * model device, and last the benchmark for this one. */
GArray *reference_problems(const Reference *reference, const clg_device *device,
                           const clg_device *model, guint64 requested_size, guint *checked_count,
                           GError **error);

/* The benchmark alone. */
bool reference_timed_problem(const Reference *reference, const clg_device *device,
                             guint64 requested_size, Problem *problem, GError **error);

/* An array of the one Problem with that shape. */
GArray *reference_one_problem(const Reference *reference, const clg_device *device,
                              const clg_shape *shape, GError **error);

guint reference_size_count(const clg_task *task);

/* The product of the shape's sizes. */
double reference_shape_size(const clg_task *task, const clg_shape *shape);

void reference_free(Reference *reference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reference, reference_free)
