#include "vgpu/cost.h"

enum {
    WIDEST_LOCAL_ACCESS = 16,
    SHORTEST_ROW = 4,
    CROWD = 8
};

static uint64_t divide_up(uint64_t amount, uint64_t unit)
{
    return (amount + unit - 1) / unit;
}

/* By insertion, since addresses nearly always ascend already. */
static int sort_addresses(const WarpRequest *request, uint64_t *sorted)
{
    int count = 0;
    FOR_EACH_LANE (lane, request->active) {
        int at = count++;
        for (; at && sorted[at - 1] > request->address[lane]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = request->address[lane];
    }
    return count;
}

/* Whether one distance makes up most of the jumps between neighbouring lanes. */
static bool has_stride(const WarpRequest *request)
{
    uint64_t jumps[WARP_LANES], previous = __builtin_ctz(request->active);
    int count = 0, most = 0;
    FOR_EACH_LANE (lane, request->active) {
        const uint64_t jump = request->address[lane] - request->address[previous];
        /* A gap left by idle lanes is the fault of a branch, not of the index. */
        const uint64_t in_step = (lane - previous) * request->size;
        if (jump && jump != in_step && -jump != in_step)
            jumps[count++] = jump;
        previous = lane;
    }
    for (int i = 0; i < count - most; i++) {
        int same = 0;
        for (int j = i; j < count; j++)
            same += jumps[j] == jumps[i];
        most = MAX(most, same);
    }
    return 2 * most > count || (most >= 3 && 2 * most == count);
}

WarpCost cost_in_sectors(const WarpRequest *request)
{
    uint64_t sorted[WARP_LANES], moved = 0, in_long_runs = 0, other_bytes = 0, next_sector = 0;
    const int count = sort_addresses(request, sorted);
    for (int first = 0, last; first < count; first = last + 1) {
        for (last = first; last + 1 < count && sorted[last + 1] <= sorted[last] + request->size;)
            last++;
        const uint64_t start = sorted[first], end = sorted[last] + request->size;
        const uint64_t first_sector = MAX(start / WARP_SECTOR_BYTES, next_sector);
        next_sector = divide_up(end, WARP_SECTOR_BYTES);
        moved += next_sector - first_sector;
        if (end - start >= WARP_SECTOR_BYTES)
            in_long_runs += next_sector - first_sector;
        else
            other_bytes += (uint64_t)(last - first + 1) * request->size;
    }
    const uint64_t needed = MIN(moved, in_long_runs + divide_up(other_bytes, WARP_SECTOR_BYTES));
    return (WarpCost){moved, needed, moved > needed && has_stride(request)};
}

WarpCost cost_in_passes(const WarpRequest *request)
{
    uint64_t sorted[WARP_LANES], words_in[WARP_BANKS] = {0}, next_word = 0;
    const int count = sort_addresses(request, sorted);
    const uint64_t size = MIN(request->size, WIDEST_LOCAL_ACCESS);
    for (int i = 0; i < count; i++)
        for (next_word = MAX(next_word, sorted[i] / WARP_BANK_BYTES);
             next_word * WARP_BANK_BYTES < sorted[i] + size; next_word++)
            words_in[next_word % WARP_BANKS]++;
    uint64_t passes = 0, words = 0, crowded_words = 0;
    const uint64_t least = divide_up(count * size, WARP_BANKS * WARP_BANK_BYTES);
    for (int bank = 0; bank < WARP_BANKS; bank++) {
        passes = MAX(passes, words_in[bank]);
        words += words_in[bank];
        crowded_words += words_in[bank] > least ? words_in[bank] : 0;
    }
    /* A padded 16 x 16 tile keeps one colliding pair, which no padding removes. */
    const bool is_regular = 2 * crowded_words >= words && has_stride(request);
    return (WarpCost){passes, MIN(passes, least), passes > least && is_regular};
}

WarpCost cost_in_turns(const WarpRequest *request)
{
    uint64_t sorted[WARP_LANES];
    const int count = sort_addresses(request, sorted);
    int turns = 1;
    for (int i = 1, run = 1; i < count; i++) {
        run = sorted[i] == sorted[i - 1] ? run + 1 : 1;
        turns = MAX(turns, run);
    }
    return (WarpCost){turns, 1, turns >= CROWD && turns == count};
}

static bool is_boundary(LaneMask active, LaneMask taken, uint64_t first_item, uint64_t row_length)
{
    uint64_t row = UINT64_MAX;
    int cuts = 0;
    bool way = false;
    FOR_EACH_LANE (lane, active) {
        const uint64_t its_row = row_length < SHORTEST_ROW ? 0 : (first_item + lane) / row_length;
        const bool its_way = taken >> lane & 1;
        cuts = its_row == row ? cuts + (its_way != way) : 0;
        if (cuts > 1)
            return false;
        row = its_row;
        way = its_way;
    }
    return true;
}

SplitShape cost_split_shape(LaneMask active, LaneMask taken, uint64_t first_item,
                            uint64_t row_length)
{
    if (is_boundary(active, taken, first_item, row_length))
        return SPLIT_BOUNDARY;
    for (int period = 2; period <= WARP_LANES / 2; period++) {
        const LaneMask pairs = active & active >> period;
        if (__builtin_popcount(pairs) >= WARP_LANES / 2 && !((taken ^ taken >> period) & pairs))
            return SPLIT_PERIODIC;
    }
    return SPLIT_SCATTERED;
}
