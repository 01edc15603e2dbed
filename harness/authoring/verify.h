/* verify.h: proves a task fair by grading the submissions of trials.h. */
#pragma once

#include "grade/grader.h"

/* From best to worst. */
typedef enum {
    VERIFY_FAIR,
    VERIFY_UNDECIDED, /* The grader failed on some trial. */
    VERIFY_UNFAIR,
} Fairness;

/* Appends a line for each trial to report, and for each mutant only if it survives. */
bool verify_task(const Task *task, const GradeOptions *options, GString *report, Fairness *fairness,
                 GError **error);
