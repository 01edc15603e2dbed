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

static void add_points(const void *function)
{
    if (!g_hash_table_size(running.points))
        tally_select_kernel(LLVMGetValueName2(function, &(size_t){0}));
    uint32_t position = 0;
    for (const void *block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (const void *at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
            Point *point = g_new0(Point, 1);
            point->position = position++;
            point->line = LLVMGetDebugLocLine(at);
            g_hash_table_insert(running.points, (void *)at, point);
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
        add_points(LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction)));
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

static bool enters_function(const void *instruction)
{
    const void *callee = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
    return callee && LLVMIsAFunction(callee) && !LLVMIsDeclaration(callee);
}

void trace_instruction(const void *instruction)
{
    running.work++;
    running.last_instruction = instruction;
    const bool ends_block = LLVMIsATerminatorInst(instruction);
    if (!ends_block && !enters_function(instruction))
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
