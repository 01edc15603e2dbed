/* programs.h: the programs that a branch's build files make, and which of them are tasks. */
#pragma once

#include "import/branches.h"

/* The strings are interned. */
typedef struct {
    const char *target;
    const char *executable; /* From the top of the repository. */
    const SourceFile *main;
    GPtrArray *kernels; /* SourceFile: those that students write for it. */
    GPtrArray *given;   /* The others that it names. */
} StarterProgram;

typedef struct {
    bool uses_cmake;
    const char *cuda_option; /* The CMake option that builds CUDA too; NULL if there is none. */
    GPtrArray *libraries;    /* Interned paths of folders. */
    LIST(StarterProgram) programs;
} StarterBuild;

/* Reads CMakeLists.txt, or else a Makefile. Only programs with kernels to write are kept. */
StarterBuild programs_find(const TaskBranch *branch);

/* The names of the kernels that the files define, interned. */
GPtrArray *programs_kernel_names(const GPtrArray *files);

void programs_clear(StarterBuild *build);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StarterBuild, programs_clear)
