#include "worker/warps/trace.h"

#include "worker/warps/lockstep.h"

/* LLVM's C interface is stable, and declaring these spares the build a matching llvm-dev. */
const void *LLVMIsATerminatorInst(const void *value);
const void *LLVMIsAReturnInst(const void *value);
const void *LLVMIsACallInst(const void *value);
const void *LLVMIsAFunction(const void *value);
const void *LLVMGetCalledValue(const void *call);
int LLVMIsDeclaration(const void *function);
const void *LLVMGetInstructionParent(const void *instruction);
const void *LLVMGetBasicBlockParent(const void *block);
const void *LLVMGetFirstBasicBlock(const void *function);
const void *LLVMGetNextBasicBlock(const void *block);
const void *LLVMGetFirstInstruction(const void *block);
const void *LLVMGetNextInstruction(const void *instruction);
unsigned LLVMGetNumSuccessors(const void *terminator);
const void *LLVMGetSuccessor(const void *terminator, unsigned index);
const char *LLVMGetValueName2(const void *value, size_t *length);
unsigned LLVMGetDebugLocLine(const void *value);

enum {
    MAX_LANE_EVENTS = 32768
};

static struct {
    WarpTrace trace;
    GHashTable *points; /* Instruction -> Point. */
    int lane, depth;
    uint32_t work;
    const void *last_instruction;
} running;

/* NULL unless the instruction calls one of the program's own functions. */
static const void *function_entered_by(const void *instruction)
{
    const void *callee = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
    return callee && LLVMIsAFunction(callee) && !LLVMIsDeclaration(callee) ? callee : NULL;
}

static Point *point_at_start_of(const void *block)
{
    return g_hash_table_lookup(running.points, LLVMGetFirstInstruction(block));
}

static GPtrArray *instructions_of(const void *function)
{
    GPtrArray *instructions = g_ptr_array_new();
    for (const void *block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (const void *at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            g_ptr_array_add(instructions, (void *)at);
    return instructions;
}

/* Covers the functions that it calls too. An instruction can run twice only if a jump at or after
 * it goes back to it or beyond, or if its function is called twice. */
static void add_points(const void *function, bool may_repeat)
{
    const Point *known = point_at_start_of(LLVMGetFirstBasicBlock(function));
    if (known && known->may_repeat)
        return;
    g_autoptr(GPtrArray) instructions = instructions_of(function);
    for (guint i = 0; !known && i < instructions->len; i++) {
        const Point point = {.position = i, .line = LLVMGetDebugLocLine(instructions->pdata[i])};
        g_hash_table_insert(running.points, instructions->pdata[i],
                            g_memdup2(&point, sizeof point));
    }
    uint32_t loop_start = may_repeat || known ? 0 : UINT32_MAX;
    for (guint i = instructions->len; i-- > 0;) {
        const void *at = instructions->pdata[i];
        for (unsigned way = 0; LLVMIsATerminatorInst(at) && way < LLVMGetNumSuccessors(at); way++)
            loop_start = MIN(loop_start, point_at_start_of(LLVMGetSuccessor(at, way))->position);
        ((Point *)g_hash_table_lookup(running.points, at))->may_repeat = loop_start <= i;
    }
    for (guint i = 0; i < instructions->len; i++) {
        const void *callee = function_entered_by(instructions->pdata[i]);
        const Point *call = g_hash_table_lookup(running.points, instructions->pdata[i]);
        if (callee)
            add_points(callee, call->may_repeat);
    }
}

static void record(const void *instruction, LaneEvent event)
{
    GArray *events = running.trace.events[running.lane];
    if (events->len == MAX_LANE_EVENTS) {
        running.trace.cut_short |= 1U << running.lane;
        return;
    }
    event.point = g_hash_table_lookup(running.points, instruction);
    if (!event.point) {
        const void *function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
        const bool is_kernel = g_hash_table_size(running.points) == 0;
        if (is_kernel)
            tally_select_kernel(LLVMGetValueName2(function, &(size_t){0}));
        add_points(function, !is_kernel);
        event.point = g_hash_table_lookup(running.points, instruction);
    }
    event.depth = running.depth;
    event.work = running.work;
    running.work = 0;
    g_array_append_val(events, event);
}

void trace_begin_kernel(size_t row_length)
{
    if (!running.points) {
        running.points = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        for (int lane = 0; lane < WARP_LANES; lane++)
            running.trace.events[lane] = g_array_new(false, false, sizeof(LaneEvent));
    }
    g_hash_table_remove_all(running.points);
    running.trace.row_length = row_length;
}

/* The barrier that stopped the lane is where it joins the others. */
static void finish_lane(void)
{
    if (running.work)
        record(running.last_instruction, (LaneEvent){.action = WARP_BRANCH});
    running.work = 0;
    running.depth = 0;
}

void trace_end_phase(void)
{
    finish_lane();
    lockstep_replay(&running.trace);
    for (int lane = 0; lane < WARP_LANES; lane++)
        g_array_set_size(running.trace.events[lane], 0);
    running.trace.cut_short = 0;
}

void trace_switch_item(size_t item)
{
    finish_lane();
    running.lane = item % WARP_LANES;
    if (item - running.lane != running.trace.first_item)
        trace_end_phase();
    running.trace.first_item = item - running.lane;
}

void trace_instruction(const void *instruction)
{
    running.work++;
    running.last_instruction = instruction;
    const bool ends_block = LLVMIsATerminatorInst(instruction);
    if (!ends_block && !function_entered_by(instruction))
        return;
    record(instruction, (LaneEvent){.action = WARP_BRANCH});
    running.depth += ends_block ? -(LLVMIsAReturnInst(instruction) != NULL) : 1;
}

void trace_access(const void *instruction, WarpAction action, bool is_local, size_t address,
                  size_t size)
{
    record(instruction,
           (LaneEvent){.action = action, .is_local = is_local, .address = address, .size = size});
}
