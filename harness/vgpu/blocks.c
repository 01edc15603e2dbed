#include "vgpu/blocks.h"

static void block_free(void *data)
{
    Block *block = data;
    g_ptr_array_unref(block->predecessors);
    g_free(block);
}

static Block *visit(Blocks *blocks, Ref ir, GPtrArray *post_order)
{
    Block *block = g_hash_table_lookup(blocks->by_ir, ir);
    if (block)
        return block;
    block = g_new(Block, 1);
    *block = (Block){.ir = ir, .predecessors = g_ptr_array_new()};
    g_hash_table_insert(blocks->by_ir, ir, block);
    Ref end = llvm.GetBasicBlockTerminator(ir);
    /* Backwards, which keeps the order of the source. */
    for (unsigned i = llvm.GetNumSuccessors(end); i-- > 0;)
        g_ptr_array_add(visit(blocks, llvm.GetSuccessor(end, i), post_order)->predecessors, block);
    g_ptr_array_add(post_order, block);
    return block;
}

static void mark_loop(Block *block, Block *loop)
{
    if (block->rank < loop->rank || block->loop == loop)
        return;
    block->loop = loop;
    for (guint i = 0; i < block->predecessors->len; i++)
        mark_loop(block->predecessors->pdata[i], loop);
}

/* Outer loops must come first. */
static void find_loop(Block *first)
{
    for (guint i = 0; i < first->predecessors->len; i++) {
        Block *last = first->predecessors->pdata[i];
        if (last->rank < first->rank)
            continue;
        if (first->loop != first)
            first->outer_loop = first->loop;
        first->loop = first;
        mark_loop(last, first);
    }
}

bool block_is_in_loop(const Block *block, const Block *loop)
{
    const Block *around = block->loop;
    while (around && around != loop)
        around = around->outer_loop;
    return around == loop;
}

static void place(Blocks *blocks, const GPtrArray *ranked, const Block *loop)
{
    for (guint i = loop ? loop->rank : 0; i < ranked->len; i++) {
        Block *block = ranked->pdata[i];
        if (block->is_placed || !block_is_in_loop(block, loop))
            continue;
        block->is_placed = true;
        g_ptr_array_add(blocks->order, block);
        if (block->loop == block)
            place(blocks, ranked, block);
    }
}

Blocks *blocks_new(Ref function)
{
    Blocks *blocks = g_new(Blocks, 1);
    *blocks = (Blocks){g_hash_table_new_full(NULL, NULL, NULL, block_free), g_ptr_array_new()};
    g_autoptr(GPtrArray) post_order = g_ptr_array_new();
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();
    visit(blocks, llvm.GetFirstBasicBlock(function), post_order);
    for (guint i = post_order->len; i-- > 0;) {
        ((Block *)post_order->pdata[i])->rank = ranked->len;
        g_ptr_array_add(ranked, post_order->pdata[i]);
    }
    for (guint i = 0; i < ranked->len; i++)
        find_loop(ranked->pdata[i]);
    place(blocks, ranked, NULL);
    return blocks;
}

void blocks_free(Blocks *blocks)
{
    g_hash_table_unref(blocks->by_ir);
    g_ptr_array_unref(blocks->order);
    g_free(blocks);
}
