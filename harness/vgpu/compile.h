/* compile.h: compiles one unit for the virtual GPU, in the current folder. */
#pragma once

#include "vgpu/code.h"
#include "vgpu/llvm.h"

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
