/* summary.h: what a batch says when it ends. */
#pragma once

#include "batch/ledger.h"

/* The index's notices and these, each task's submissions by verdict, those without a score, and
 * where the files are. Adds the number without a score to *ungraded. tasks are names; NULL stands
 * for all. */
char *summary_text(Ledger *ledger, const char *const *tasks, const GPtrArray *notices,
                   size_t *ungraded);
