/* check.h: one line of a result's "checks". */
#pragma once

#include "base/json.h"

typedef enum {
    CHECK_SKIPPED,
    CHECK_FAILED,
    CHECK_PASSED,
} CheckStatus;

/* Completes the check, and returns the score. */
double check_set_points(cJSON *check, CheckStatus status, double score, double max_score);
