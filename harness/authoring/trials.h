/* trials.h: the submissions that prove a task fair, each with the result that it must get. */
#pragma once

#include "submission/submission.h"
#include "task/task.h"

typedef enum {
    TRIAL_PLAIN,
    TRIAL_STATED, /* The result must agree with `stated`. */
    TRIAL_MUTANT,
    TRIAL_HARMLESS_MUTANT, /* The author has explained why it may survive. */
} TrialKind;

typedef struct {
    TrialKind kind;
    const char *label; /* Interned. */
    Submission *submission;
    cJSON *
        stated; /* Text under verdict, score, rule and at_line; what is left out may be anything. */
    cJSON *result; /* NULL until it is judged. */
} Trial;

/* Arrays of Trial pointers. Faults of the task's files are ERROR_USAGE. */

/* plain.cl first; then tuned.cl, the starter, a kernel that does nothing, and the mutants. */
GPtrArray *trials_of_kernels(const Task *task, GError **error);

/* The rows of the examples' expected.tsv. */
GPtrArray *trials_of_examples(const Task *task, GError **error);

/* What the result should have been, in words; NULL when it is as it should be. Interned. */
const char *trial_unmet_expectation(const Trial *trial);

bool trial_is_mutant(const Trial *trial);
