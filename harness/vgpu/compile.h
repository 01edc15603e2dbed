/* compile.h: compiles one unit for the virtual GPU, in the current folder. */
#pragma once

#include "vgpu/code.h"
#include "vgpu/llvm.h"

/* Starts the last line of CUDA's device source, which has NAME:KINDS for each kernel. A parameter's
 * kind is g for a global pointer, s for the added shared memory and n for a number. */
#define COMPILE_KERNEL_LIST "\n// clgrade kernels:"

typedef struct {
    char *log;
    Program *program;      /* NULL when the source does not compile. */
    GBytes *device_source; /* See conditionals.h. */
    /* When it does not compile only because our CUDA headers lack something. */
    char *lacked;
    guint lacked_line;
} Compiled;

/* A compiler that passes a limit is a PROCESS_ERROR. */
bool compile_unit(GBytes *source, bool is_cuda, const char *options, Compiled *compiled,
                  GError **error);

/* The same program after the optimisations that any GPU's compiler makes; NULL if they fail. */
Program *compile_optimised(const Program *program);
