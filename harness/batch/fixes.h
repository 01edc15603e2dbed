/* fixes.h: the fixes of a batch, which are searched for once all its grades are saved. */
#pragma once

#include "batch/lateness.h"

/* For an attempt that is about to be saved, if the course allows fixes. A search that the cache
 * remembers gives the attempt its fix now, and any other is left to fixes_search. */
void fixes_begin(const DatedWork *work, const Grader *grader, const Submission *submission,
                 const Evidence *evidence, Attempt *attempt);

/* Adds what is found to the results, and writes them again. A machine that can no longer grade
 * costs only the fixes. */
bool fixes_search(Batch *batch, GError **error);
