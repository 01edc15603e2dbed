/* blocks.h: the order of a function's blocks. Lanes that are earliest in it run first, so lanes
 * that part at a branch meet again where their ways join, and those that leave a loop wait after
 * it. */
#pragma once

#include "vgpu/llvm.h"

typedef struct Block Block;
struct Block {
    Ref ir;
    guint rank;              /* In reverse post-order. */
    GPtrArray *predecessors; /* Block */
    Block *loop;             /* The first block of the innermost loop that holds it, or NULL. */
    Block *outer_loop;       /* For a loop's first block: the same for that loop. */
    bool is_placed;
    guint first, end; /* Its instructions, once it is translated. */
};

typedef struct {
    GHashTable *by_ir; /* Owns them. */
    GPtrArray *order;  /* Those that can be reached. */
} Blocks;

Blocks *blocks_new(Ref function);

bool block_is_in_loop(const Block *block, const Block *loop);

void blocks_free(Blocks *blocks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Blocks, blocks_free)
