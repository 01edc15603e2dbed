/* verdict.h: reads the evidence, comments on it, and decides. */
#pragma once

#include "review/check.h"
#include "review/comment.h"

/* From the best to the worst, and then those with no score. A class's summary has this order. */
typedef enum {
    VERDICT_NONE, /* Not decided yet. */
    VERDICT_ACCEPTED,
    VERDICT_TOO_SLOW,
    VERDICT_UNSAFE,
    VERDICT_INCOMPLETE,
    VERDICT_WRONG_ANSWER,
    VERDICT_CRASHED,
    VERDICT_TIMEOUT,
    VERDICT_BAD_SIGNATURE,
    VERDICT_BUILD_ERROR,
    VERDICT_OVER_LIMIT,
    VERDICT_NOT_SUBMITTED,
    VERDICT_UNSUPPORTED,
    VERDICT_NEEDS_REVIEW,
    VERDICT_GRADER_ERROR,
} Verdict;

typedef struct {
    Verdict verdict;
    CheckStatus correctness, safety, bandwidth;
    bool is_partly_correct;
    double penalty; /* For a host program's slips, where the task attaches points to them. */
} Outcome;

/* For kernel files, or for one pass of a whole program: see program_verdict.h. */
Outcome verdict_decide(Review *review);

/* Doubt about which files were meant takes away any score but that of an accepted answer. */
void verdict_apply_doubt(Review *review, Outcome *outcome);

Verdict verdict_grader_error(Review *review, const char *cause);

/* For one case on the virtual GPU, where only the output and safety count. */
Verdict verdict_decide_case(Review *review);

/* As results spell it. A name that is not known is VERDICT_GRADER_ERROR. */
const char *verdict_name(Verdict verdict);
Verdict verdict_from_name(const char *name);

/* Whether the verdict comes with a score. */
bool verdict_is_graded(Verdict verdict);

/* The verdict as a student reads it. */
const char *verdict_title(Verdict verdict);
