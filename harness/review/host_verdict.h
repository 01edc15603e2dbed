/* host_verdict.h: decides on a whole program, from the evidence of grade/host.h. */
#pragma once

#include "review/verdict.h"

Outcome host_verdict_decide(Review *kernels);

/* The kernels that were replayed, whose lines the evidence counts; NULL when there were none. */
Submission *host_verdict_kernels(const Submission *submission, const cJSON *evidence);

/* Takes the path and line off comments on source that the program put together itself. */
void host_verdict_unplace(cJSON *comments);
