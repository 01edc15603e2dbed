/* program_verdict.h: decides on a whole program, from its run and from each of its passes. */
#pragma once

#include "review/variants.h"

/* It starts as zeros. */
typedef struct {
    PassReviews passes;  /* In the order in which the program ran them. */
    const Review *shown; /* Of the pass whose speed is reported, or else the first; may be NULL. */
} ProgramVerdict;

Outcome program_verdict_decide(ProgramVerdict *program, Review *whole);

/* Appends a check for each required kernel, and returns the points earned. */
double program_verdict_add_kernels(const ProgramVerdict *program, const Rubric *rubric,
                                   cJSON *checks);

CheckStatus program_verdict_warp_status(const ProgramVerdict *program, const WarpCheck *check);

/* The result's "kernels" and "coverage", over all passes. */
cJSON *program_verdict_counts(const ProgramVerdict *program);
cJSON *program_verdict_coverage(const ProgramVerdict *program);

void program_verdict_clear(ProgramVerdict *program);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProgramVerdict, program_verdict_clear)
