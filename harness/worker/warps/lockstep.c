/* The lanes that are deepest in calls, and earliest in their function, always go first. Unoptimised
 * code keeps the order of the source, so the others wait just where the ways join again. */
#include "worker/warps/lockstep.h"

#include "worker/warps/cost.h"

/* A branch whose two ways have not joined yet. */
typedef struct {
    Site *site;
    LaneMask ways[2];
    uint64_t work[2];
} Split;

typedef struct {
    const WarpTrace *trace;
    guint next[WARP_LANES];
    LaneMask alive;
    Split splits[WARP_LANES];
    int split_count;
    uint64_t issued, lane_work;
} Replay;

static const LaneEvent *next_event(const Replay *replay, int lane)
{
    return &g_array_index(replay->trace->events[lane], LaneEvent, replay->next[lane]);
}

static bool is_same_step(const LaneEvent *a, const LaneEvent *b)
{
    return a->point == b->point && a->depth == b->depth && a->action == b->action &&
           a->is_local == b->is_local;
}

static bool goes_before(const LaneEvent *a, const LaneEvent *b)
{
    if (a->depth != b->depth)
        return a->depth > b->depth;
    return a->point == b->point ? a->action < b->action : a->point->position < b->point->position;
}

/* Those of the lanes that run next. */
static LaneMask first_lanes(const Replay *replay, LaneMask lanes)
{
    const LaneEvent *first = NULL;
    LaneMask chosen = 0;
    FOR_EACH_LANE (lane, lanes) {
        const LaneEvent *event = next_event(replay, lane);
        if (first && is_same_step(event, first)) {
            chosen |= 1U << lane;
        } else if (!first || goes_before(event, first)) {
            first = event;
            chosen = 1U << lane;
        }
    }
    return chosen;
}

static Site *site_of(const LaneEvent *event, WarpRule rule)
{
    Site **site = &event->point->sites[event->action][event->is_local];
    const Point *point = event->point;
    if (!*site)
        *site = tally_site(rule, event->action, point->line, point->position, point->may_repeat);
    return *site;
}

static void close_split(Replay *replay)
{
    const Split *split = &replay->splits[--replay->split_count];
    WarpRequest request = {.active = split->ways[0] | split->ways[1]};
    FOR_EACH_LANE (lane, split->ways[1])
        request.address[lane] = 1;
    const SplitShape shape = cost_split_shape(request.active, split->ways[0],
                                              replay->trace->first_item, replay->trace->row_length);
    /* Idle lanes at a boundary have no work to be given, so only a second way is waste there. */
    const uint64_t idle = (split->work[0] * __builtin_popcount(split->ways[1]) +
                           split->work[1] * __builtin_popcount(split->ways[0])) /
                          WARP_LANES;
    const uint64_t waste = shape == SPLIT_BOUNDARY ? MIN(split->work[0], split->work[1]) : idle;
    const uint64_t cost = split->work[0] + split->work[1];
    tally_request(split->site, &request,
                  (WarpCost){cost, cost - waste, waste && shape != SPLIT_SCATTERED});
}

static void charge_splits(Replay *replay, LaneMask active, uint32_t work)
{
    for (int i = 0; i < replay->split_count; i++) {
        Split *split = &replay->splits[i];
        const bool in_first = active & split->ways[0], in_second = active & split->ways[1];
        if (in_first != in_second)
            split->work[in_second] += work;
        else
            while (replay->split_count > i)
                close_split(replay);
    }
}

static void take_branch(Replay *replay, const LaneEvent *event, LaneMask active)
{
    Site *site = site_of(event, WARP_RULE_DIVERGENCE);
    for (int i = 0; i < replay->split_count; i++)
        if (replay->splits[i].site == site)
            tally_mark_loop(site);
    const LaneMask going_on = active & replay->alive, first = first_lanes(replay, going_on);
    if (first != going_on && replay->split_count < WARP_LANES)
        replay->splits[replay->split_count++] = (Split){site, {first, going_on & ~first}, {0, 0}};
    else
        tally_request(site, NULL, (WarpCost){0});
}

static void take_access(const LaneEvent *event, const WarpRequest *request)
{
    if (event->action == WARP_ATOMIC)
        tally_request(site_of(event, WARP_RULE_ATOMIC_CONTENTION), request, cost_in_turns(request));
    else if (event->is_local)
        tally_request(site_of(event, WARP_RULE_BANK_CONFLICT), request, cost_in_passes(request));
    else
        tally_request(site_of(event, WARP_RULE_UNCOALESCED), request, cost_in_sectors(request));
}

static void step(Replay *replay)
{
    WarpRequest request = {.active = first_lanes(replay, replay->alive)};
    const LaneEvent *event = next_event(replay, __builtin_ctz(request.active));
    request.size = event->size;
    FOR_EACH_LANE (lane, request.active) {
        request.address[lane] = next_event(replay, lane)->address;
        if (++replay->next[lane] == replay->trace->events[lane]->len)
            replay->alive &= ~(1U << lane);
    }
    replay->issued += event->work;
    replay->lane_work += (uint64_t)event->work * __builtin_popcount(request.active);
    charge_splits(replay, request.active, event->work);
    if (event->action == WARP_BRANCH)
        take_branch(replay, event, request.active);
    else
        take_access(event, &request);
}

void lockstep_replay(const WarpTrace *trace)
{
    Replay replay = {.trace = trace};
    for (int lane = 0; lane < WARP_LANES; lane++)
        replay.alive |= trace->events[lane]->len ? 1U << lane : 0;
    const int lanes = __builtin_popcount(replay.alive);
    if (!lanes)
        return;
    while (replay.alive && !(trace->cut_short & ~replay.alive))
        step(&replay);
    while (replay.split_count)
        close_split(&replay);
    tally_instructions(replay.issued, (replay.lane_work + lanes - 1) / lanes);
}
