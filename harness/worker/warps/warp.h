/* warp.h: what the plugin's parts pass to each other. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "task/warp_model.h"

typedef uint32_t LaneMask;

typedef enum {
    WARP_READ,
    WARP_WRITE,
    WARP_ATOMIC,
    WARP_BRANCH, /* Any change in the flow of control. */
    WARP_ACTIONS,
} WarpAction;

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

#define FOR_EACH_LANE(lane, mask)                                                                  \
    for (LaneMask lanes_left = (mask), lane;                                                       \
         lanes_left && ((lane) = __builtin_ctz(lanes_left), true); lanes_left &= lanes_left - 1)
