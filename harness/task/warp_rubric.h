/* warp_rubric.h: "warps" in a task's rubric, which attaches points to simulated counts.
 *
 *     "warps": [
 *         {"rule": "uncoalesced", "kernel": "good", "max_ratio": 1.5, "points": 1},
 *         {"rule": "uncoalesced", "kernel": "bad", "min_ratio": 4, "points": 1},
 *         {"rule": "uncoalesced", "max_count": 900, "points": 1},
 *         {"rule": "divergence", "exempt": true}
 *     ]
 *
 * rule is uncoalesced, bank-conflict, atomic-contention or divergence. Without kernel, an entry is
 * about all kernels together. The count is of sectors, passes, turns or instructions, summed over
 * the simulated shapes; the ratio is that count over the least needed. An entry has one bound, or
 * else "exempt", which silences the rule's comments; so does min_ratio. A missed bound loses its
 * points and gives too_slow. `clgrade check --json` shows a kernel's counts under "kernels". */
#pragma once

#include "base/json.h"
#include "task/rule.h"

enum {
    RUBRIC_MAX_POINTS = 10000, /* For any one check. */
};

typedef enum {
    WARP_RULE_UNCOALESCED,
    WARP_RULE_BANK_CONFLICT,
    WARP_RULE_ATOMIC_CONTENTION,
    WARP_RULE_DIVERGENCE,
    WARP_RULES,
} WarpRule;

typedef enum {
    WARP_MAX_RATIO,
    WARP_MIN_RATIO,
    WARP_MAX_COUNT,
    WARP_EXEMPT,
} WarpBound;

typedef struct {
    WarpRule rule;
    const char *kernel; /* NULL for all. Borrowed from the JSON. */
    WarpBound bound;
    double limit, points;
} WarpCheck;

/* An array of WarpCheck; list may be NULL. Faults are ERROR_USAGE. */
GArray *warp_rubric_read(const cJSON *list, GError **error);

double warp_rubric_points(const GArray *checks);

Rule warp_rule(WarpRule rule);
