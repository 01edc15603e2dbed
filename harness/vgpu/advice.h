/* advice.h: the changes that the estimate can recommend. */
#pragma once

typedef enum {
    CHANGE_NONE,
    CHANGE_SHARE_WORK, /* One lane of a warp does it all. */
    CHANGE_LARGER_GROUPS,
    CHANGE_MORE_GROUPS,
    CHANGE_COALESCE,
    CHANGE_SPREAD_BANKS,
    CHANGE_COMBINE_ATOMICS,
    CHANGE_MORE_PER_ITEM,
    CHANGE_COMBINE_PER_ITEM, /* The same, in a kernel that makes one value of many. */
    CHANGE_SHARE_TILES,      /* Values are loaded from global memory again and again. */
    CHANGE_BLOCK_REGISTERS,
    CHANGE_LARGER_BLOCKS,
    CHANGE_CHEAPER_FUNCTION,
    CHANGE_FILL_WARPS,
    CHANGE_FEWER_PASSES,
    CHANGES,
} Change;
