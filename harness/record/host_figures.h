/* host_figures.h: compares the rates that a program prints with the times that it prints and the
 * work that it was seen to do. A pure function. */
#pragma once

#include "record/host_evidence.h"

typedef struct {
    double flops, bytes, output_bytes; /* Of one pass. */
    double launches, reads;            /* In the whole run. */
} HostWork;

/* figures is the list from task.json. Appends a finding for each wrong one.
 *
 * A rate may differ from the printed time honestly, by being the best lap's, say. So a mismatch
 * with no known slip is reported only if a second run repeats it exactly, and the function returns
 * true when it wants that run. second_output is NULL until then. */
bool host_figures_review(const cJSON *figures, const HostWork *work, const char *output,
                         const char *second_output, HostFindings *findings);
