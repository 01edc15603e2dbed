/* warp_checks.h: the points that a rubric attaches to simulated counts (task/warp_rubric.h). */
#pragma once

#include "review/check.h"
#include "review/comment.h"

/* Whether the rubric has a bound on a count, and not only on ratios. */
bool warp_checks_count(const Rubric *rubric);

bool warp_check_is_about(const WarpCheck *check, const char *kernel, WarpRule rule);

/* Whether it excuses the rule's waste, or even asks for it. */
bool warp_check_allows_waste(const WarpCheck *check);

/* Whether it is about coalescing, and a kernel that runs one work-item at a time cannot earn it. */
bool warp_check_is_lost(const Review *review, const WarpCheck *check);

bool warp_check_passes(const Review *review, const WarpCheck *check);

/* Appends one of the result's checks, and returns the points earned. */
double warp_check_add(cJSON *checks, const WarpCheck *check, CheckStatus status);
