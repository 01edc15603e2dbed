/* coverage.h: which of a kernel's code has run, and how often its loops have gone round. */
#pragma once

#include "vgpu/machine.h"

typedef struct {
    const Kernel *kernel;
    Reach run;       /* Of the run in hand. */
    bool *has_run;   /* By instruction, in any run. */
    bool *was_taken; /* By edge, in any run of all groups. */
    /* By is_sample: whether it was launched, and by loop the most rounds that it averaged. */
    bool was_launched[2];
    double *rounds[2];
} Coverage;

Coverage *coverage_new(const Kernel *kernel);

/* Adds the run in hand to the rest. */
void coverage_end_run(Coverage *coverage, bool is_sample);

/* Whether samples of larger sizes have launched the kernel, or have taken a loop with a barrier
 * further, than the sizes that were run whole. */
bool coverage_wants_larger(const Coverage *coverage);

/* Adds the lines of the kernel's code to one set or the other. */
void coverage_add_lines(const Coverage *coverage, GHashTable *reached, GHashTable *unreached);
