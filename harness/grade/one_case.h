/* one_case.h: one problem of the student's choosing, run on the virtual GPU under all its checks.
 */
#pragma once

#include "grade/simulation.h"

typedef struct {
    guint64 sizes[CLG_MAX_SIZES]; /* The task chooses those that are zero. */
    const char *input_path;       /* Instead of sizes, and may be NULL. */
    const char *variant;          /* One of the task's variant_names; NULL is the first. */
} CaseRequest;

typedef struct {
    Context *context;
    Problem problem;
    Subject subject;
    Slice *solution; /* The inputs and the expected outputs. */
    Observation observation;
    Evidence *evidence;
} OneCase;

/* A request that does not fit the task is ERROR_USAGE, and a machine that cannot run it is
 * ERROR_MACHINE. With options->seed, a size that `check` uses gets the inputs that it had there. */
OneCase *one_case_run(const Task *task, const GradeOptions *options, const Submission *submission,
                      const CaseRequest *request, GError **error);

void one_case_free(OneCase *one_case);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OneCase, one_case_free)
