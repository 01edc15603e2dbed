/* blame.h: proves that a failure is the submission's own, before it is passed on or cached. A
 * failed build, a crash, a timeout or a passed limit stands only if
 *
 *   1. the task's plain.cl gets through the same stages, in new workers, just afterwards;
 *   2. the machine is short of nothing that a submission is promised (base/shortage.h); and
 *   3. the submission fails in the same way again, with nothing else of ours running.
 *
 * The first is enough for a compiler's error at a line of the submission, and for a timeout that
 * was spent computing on the CPU. Which worker failed makes no difference. */
#pragma once

#include "grade/context.h"

typedef struct {
    Context *context;
    Evidence *(*examine_again)(void *subject);
    bool has_compiled; /* plain.cl has, since the submissions in hand were examined. */
} Inquiry;

/* Whether the evidence holds anything that needs proof. */
bool blame_needs_proof(const Evidence *evidence);

/* Takes the evidence and gives what stands: the same, a later examination's, or one with a fault.
 */
Evidence *blame_prove(Inquiry *inquiry, void *subject, Evidence *evidence);
