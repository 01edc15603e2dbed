/* lockstep.h: replays 32 lanes, which Oclgrind ran one after another, as a GPU would run them. */
#pragma once

#include <glib.h>

#include "worker/warps/tally.h"

/* An instruction that accesses shared memory or changes the flow of control. */
typedef struct {
    uint32_t position; /* In its function. */
    unsigned line;
    bool may_repeat;              /* In one work-item. */
    Site *sites[WARP_ACTIONS][2]; /* By is_local; found when first needed. */
} Point;

typedef struct {
    Point *point;
    uint64_t address;
    uint32_t size;
    uint32_t work; /* Instructions since the lane's last event. */
    int32_t depth; /* Of calls. */
    uint8_t action;
    bool is_local;
} LaneEvent;

typedef struct {
    GArray *events[WARP_LANES]; /* LaneEvent, from one barrier to the next. */
    LaneMask cut_short;         /* Lanes whose later events were not kept. */
    uint64_t first_item, row_length;
} WarpTrace;

/* Adds the warp's costs to the tally. */
void lockstep_replay(const WarpTrace *trace);
