/* grader.h: runs submissions in the sandbox and reports what was observed, as evidence. */
#pragma once

#include "grade/queue.h"

typedef Context Grader;

/* Finds the device and proves that workers can be confined. The task must outlive the grader.
 * A bad option or task is ERROR_USAGE; a machine that cannot grade is ERROR_MACHINE. */
Grader *grader_new(const Task *task, const GradeOptions *options, GError **error);

/* The one way to grade. Examines each submission, from the cache where it can, and calls back one
 * at a time, in no particular order. Builds use all cores; timing runs alone on each device of the
 * chosen model. Our own faults are evidence too. */
void grader_run(Grader *grader, Submission *const *submissions, size_t count,
                GradeCallback callback, void *user_data);

/* The same, into an array as long as the submissions. */
void grader_run_into(Grader *grader, Submission *const *submissions, size_t count,
                     Evidence **evidence);

/* Gets ready now what the next submission will need. */
void grader_warm_up(Grader *grader);

void grader_free(Grader *grader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grader, grader_free)
