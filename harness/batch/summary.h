/* summary.h: what a batch says when it ends. */
#pragma once

#include "batch/ledger.h"

/* The notices, each task's submissions by verdict, those without a score, and where the files are.
 * Adds the number without a score to *ungraded. tasks are names; NULL stands for all. */
char *summary_text(Ledger *ledger, const char *const *tasks, size_t *ungraded);
