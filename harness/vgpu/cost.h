/* cost.h: what one request costs a GPU, against what it would with the best choice of indices. */
#pragma once

#include <stdint.h>

#include "vgpu/lanes.h"

/* One instruction, run at once by the active lanes. */
typedef struct {
    LaneMask active;
    uint32_t size;
    uint64_t address[WARP_LANES]; /* For a branch, the way that each lane went: 0 or 1. */
} WarpRequest;

typedef struct {
    uint64_t cost, needed;
    /* The waste comes from a regular pattern of indices, which a student can change, and not
     * from scattered data. */
    bool is_regular;
} WarpCost;

/* Sectors of global memory. A long run of bytes needs all that it touches, aligned or not. */
WarpCost cost_in_sectors(const WarpRequest *request);

/* Passes over the banks of local memory. Lanes on one word share a pass. */
WarpCost cost_in_passes(const WarpRequest *request);

/* Turns taken by atomics on one address. */
WarpCost cost_in_turns(const WarpRequest *request);

typedef enum {
    SPLIT_BOUNDARY, /* Each row of the group is cut at most once, as by a guard or a tail. */
    SPLIT_PERIODIC, /* As by id % 2. */
    SPLIT_SCATTERED,
} SplitShape;

/* first_item is lane 0's index in its group, whose rows are row_length long. */
SplitShape cost_split_shape(LaneMask active, LaneMask taken, uint64_t first_item,
                            uint64_t row_length);
