/* verdict.h: reads the evidence, comments on it, and decides. */
#pragma once

#include "review/comment.h"

typedef enum {
    CHECK_SKIPPED,
    CHECK_FAILED,
    CHECK_PASSED,
} CheckStatus;

typedef struct {
    const char *verdict;
    CheckStatus correctness, safety, bandwidth;
    bool is_partly_correct;
    double penalty; /* For a host program's slips, where the task attaches points to them. */
} Outcome;

Outcome verdict_decide(Review *review);

/* The same for a submission's kernels alone. */
Outcome verdict_decide_kernels(Review *review);

/* For one case on the virtual GPU, where only the output and safety count. */
const char *verdict_decide_case(Review *review);

/* Comments on a fault of ours, and returns its verdict. */
const char *verdict_grader_error(Review *review, const char *cause);

/* Whether the verdict comes with a score. */
bool verdict_is_graded(const char *verdict);

/* The verdict as a student reads it. */
const char *verdict_title(const char *verdict);
