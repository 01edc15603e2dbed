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
} Outcome;

Outcome verdict_decide(Review *review);

/* Whether the verdict comes with a score. */
bool verdict_is_graded(const char *verdict);

/* The verdict as a student reads it. */
const char *verdict_title(const char *verdict);
