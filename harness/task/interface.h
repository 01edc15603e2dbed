/* interface.h: the kernels that a task launches, as its plain.cl spells them, and whether other
 * code was written for them. It reads text only: see submission/kernels.h. */
#pragma once

#include "submission/kernels.h"
#include "submission/submission.h"
#include "task/task.h"

typedef enum {
    FIT_YES,     /* Or it brings its own launch. */
    FIT_NOTHING, /* There is no kernel. */
    FIT_NO_ARGUMENTS,
    FIT_OTHER_NAME,
    FIT_OTHER_ARGUMENTS,
    FIT_NEEDS_OPTIONS,
} Fit;

/* An array of KernelHead. */
GArray *interface_kernels(const Task *task);

Fit interface_fit(const Task *task, const Submission *submission);

/* Whether its first file, or one of its kernels, is named as in another built-in task. */
bool interface_is_another_tasks(const Task *task, const Submission *submission);
