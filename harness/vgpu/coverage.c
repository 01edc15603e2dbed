#include "vgpu/coverage.h"

#include <string.h>

enum {
    ENOUGH_ROUNDS = 6,
};

Coverage *coverage_new(const Kernel *kernel)
{
    Coverage *coverage = g_new(Coverage, 1);
    *coverage = (Coverage){
        .kernel = kernel,
        .run.edges = g_new0(guint64, kernel->edges->len + 1),
        .has_run = g_new0(bool, kernel->code->len),
        .was_taken = g_new0(bool, kernel->edges->len + 1),
        .rounds = {g_new0(double, kernel->loops->len), g_new0(double, kernel->loops->len)},
    };
    return coverage;
}

static void mark_block(Coverage *coverage, guint pc)
{
    for (bool goes_on = true; goes_on && !coverage->has_run[pc]; pc++) {
        coverage->has_run[pc] = true;
        goes_on = kernel_code(coverage->kernel)[pc].opcode < DO_BRANCH;
    }
}

static double average_rounds(const Coverage *coverage, const Loop *loop)
{
    double entries = 0, repeats = 0;
    for (guint i = 0; i < coverage->kernel->edges->len; i++) {
        const Edge *edge = &g_array_index(coverage->kernel->edges, Edge, i);
        if (edge->target == loop->first)
            *(edge->source < loop->first ? &entries : &repeats) += coverage->run.edges[i];
    }
    return entries ? repeats / entries : 0;
}

void coverage_end_run(Coverage *coverage, bool is_sample)
{
    const Kernel *kernel = coverage->kernel;
    if (!coverage->run.launches)
        return;
    coverage->was_launched[is_sample] = true;
    mark_block(coverage, 0);
    for (guint i = 0; i < kernel->edges->len; i++)
        if (coverage->run.edges[i]) {
            mark_block(coverage, g_array_index(kernel->edges, Edge, i).target);
            coverage->was_taken[i] |= !is_sample;
        }
    for (guint i = 0; i < kernel->loops->len; i++) {
        const Loop *loop = &g_array_index(kernel->loops, Loop, i);
        const double rounds = loop->has_barrier ? average_rounds(coverage, loop) : 0;
        coverage->rounds[is_sample][i] = MAX(coverage->rounds[is_sample][i], rounds);
    }
    coverage->run.launches = 0;
    memset(coverage->run.edges, 0, kernel->edges->len * sizeof *coverage->run.edges);
}

bool coverage_wants_larger(const Coverage *coverage)
{
    bool wants = coverage->was_launched[true] && !coverage->was_launched[false];
    for (guint i = 0; i < coverage->kernel->loops->len; i++)
        wants |= coverage->rounds[false][i] + 0.5 < MIN(coverage->rounds[true][i], ENOUGH_ROUNDS);
    return wants;
}

void coverage_add_lines(const Coverage *coverage, GHashTable *reached, GHashTable *unreached)
{
    const Instruction *code = kernel_code(coverage->kernel);
    for (guint pc = 0; pc < coverage->kernel->code->len; pc++)
        /* The jump at a block's end stands on its closing brace. */
        if (coverage->has_run[pc] || (code[pc].opcode != DO_JUMP && code[pc].opcode != DO_RETURN))
            g_hash_table_add(coverage->has_run[pc] ? reached : unreached,
                             GUINT_TO_POINTER(code[pc].line));
}
