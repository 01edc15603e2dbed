/* code_costs.h: what a GPU's compiler would make of each of a kernel's instructions and loops. */
#pragma once

#include "vgpu/code.h"
#include "vgpu/gpu_model.h"

typedef struct {
    float slots;     /* Of a scheduler's, to issue it. */
    bool is_slow;    /* It takes many, and there is a cheaper way to write it. */
    bool is_product; /* A multiplication of reals, with or without an addition. */
    guint16 line;    /* Its index among the kernel's lines. */
} InstructionCost;

typedef struct {
    const Instruction *test; /* The comparison that ends it; NULL if none is plain. */
    bool has_one_exit;
    bool is_unrolled; /* Its count is known on entry, so several rounds' loads overlap. */
    guint rounds_to_watch;
    GArray *counters; /* Move: those of its way back that add the same amount each round. */
} LoopCost;

typedef struct {
    const Kernel *kernel;
    InstructionCost *instructions;
    LoopCost *loops;
    int *loop_at;  /* By instruction: the loop that starts there, or -1. */
    GArray *lines; /* guint */
    guint registers;
} CodeCosts;

CodeCosts *code_costs_new(const Kernel *kernel, const GpuModel *gpu);

/* What to call a slow instruction: a built-in's name, "double" or "/". */
const char *code_costs_name(const Instruction *instruction);

void code_costs_free(CodeCosts *costs);
