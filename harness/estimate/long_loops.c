#include "estimate/long_loops.h"

enum {
    /* A loop with another way out may take it, so only a very long one is assumed to go on. */
    LONG_DESPITE_EXITS = 4096,
    LAST_ROUNDS = 2,
};

static gint64 gap_in(const Warp *warp, const Instruction *test, guint lane)
{
    const Lanes *a = &warp->registers[test->a], *b = &warp->registers[test->b];
    if (test->size == 8)
        return b->u64[lane] - a->u64[lane];
    const bool is_signed = test->operation != OP_ULT && test->operation != OP_ULE;
    return is_signed ? (gint64)b->s32[lane] - a->s32[lane] : (gint64)b->u32[lane] - a->u32[lane];
}

static void end_weighting(LongLoops *loops)
{
    LoopState *state = &loops->states[loops->innermost];
    loops->weight = state->outer_weight;
    loops->innermost = state->outer;
    state->to_skip = 0;
}

static void begin_weighting(LongLoops *loops, const Warp *warp, int index, LaneMask lanes,
                            double now)
{
    const LoopCost *cost = &loops->code->loops[index];
    LoopState *state = &loops->states[index];
    double left = G_MAXINT64 / 2;
    FOR_EACH_LANE (lane, lanes)
        left = MIN(left, -(double)gap_in(warp, cost->test, lane) / state->step);
    if (left < (cost->has_one_exit ? 2 * cost->rounds_to_watch + LAST_ROUNDS : LONG_DESPITE_EXITS))
        return;
    state->to_skip = (guint64)left - LAST_ROUNDS - cost->rounds_to_watch;
    state->began = now;
    state->outer = loops->innermost;
    state->outer_weight = loops->weight;
    loops->innermost = index;
    loops->weight *= 1 + (double)state->to_skip / cost->rounds_to_watch;
}

static double skip_ahead(LongLoops *loops, Warp *warp, LaneMask lanes, double now)
{
    const LoopCost *cost = &loops->code->loops[loops->innermost];
    const LoopState *state = &loops->states[loops->innermost];
    FOR_VALUES (const Move, move, cost->counters) {
        Lanes *next = &warp->registers[move->from];
        FOR_EACH_LANE (lane, lanes) {
            const guint64 value = lanes_get(next, lane, move->is_wide);
            const guint64 step = value - lanes_get(&warp->registers[move->to], lane, move->is_wide);
            lanes_set(next, lane, value + step * state->to_skip, move->is_wide);
        }
    }
    const double cycles = (now - state->began) * state->to_skip / cost->rounds_to_watch;
    end_weighting(loops);
    return cycles;
}

double long_loops_follow(LongLoops *loops, Warp *warp, const Edge *edge, LaneMask lanes, double now)
{
    const GArray *ranges = loops->code->kernel->loops;
    while (loops->innermost >= 0 &&
           edge->source >= g_array_index(ranges, Loop, loops->innermost).end)
        end_weighting(loops);
    const int index = loops->code->loop_at[edge->target];
    if (index < 0)
        return 0;
    const LoopCost *cost = &loops->code->loops[index];
    LoopState *state = &loops->states[index];
    if (edge->source < edge->target && !state->to_skip)
        *state = (LoopState){0};
    if (edge->source < edge->target)
        return 0;
    state->round++;
    if (!cost->test || !cost->counters->len)
        return 0;
    const gint64 gap = gap_in(warp, cost->test, __builtin_ctz(lanes));
    const gint64 step = (guint64)gap - state->gap;
    state->is_irregular |= state->round > 2 && (step != state->step || !step);
    state->gap = gap;
    state->step = step;
    if (state->round == cost->rounds_to_watch && !state->is_irregular)
        begin_weighting(loops, warp, index, lanes, now);
    return state->round == 2 * cost->rounds_to_watch && loops->innermost == index
               ? skip_ahead(loops, warp, lanes, now)
               : 0;
}
