/* long_loops.h: gets a warp through a loop of millions of rounds. A few rounds show how fast the
 * loop nears its end. The next few are counted as all the rest, and its counters then jump ahead.
 */
#pragma once

#include "estimate/code_costs.h"
#include "vgpu/machine.h"

typedef struct {
    guint round;
    gint64 gap, step; /* Between the two sides of its test, and how much a round changes that. */
    bool is_irregular;
    guint64 to_skip;
    double began, outer_weight;
    int outer; /* The loop that was being weighted around it, or -1. */
} LoopState;

typedef struct {
    const CodeCosts *code;
    LoopState *states;
    double weight; /* How many times each instruction counts now. */
    int innermost; /* Of the loops whose rounds are being weighted, or -1. */
} LongLoops;

/* For each edge that the lanes take, before its moves. Returns the cycles that are skipped. */
double long_loops_follow(LongLoops *loops, Warp *warp, const Edge *edge, LaneMask lanes,
                         double now);
