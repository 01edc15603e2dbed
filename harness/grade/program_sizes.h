/* program_sizes.h: the sizes at which a whole program is run, for a task that names the variables
 * which hold them, or that has a model solution. */
#pragma once

#include "grade/context.h"

/* Records the program at a reduced size, unless there is a run already, and checks its passes. What
 * goes wrong there must go wrong at a larger size too. recorded gets the run that stands. */
Evidence *program_sizes_check(Context *context, const Submission *submission,
                              RecordedRun **recorded);

/* Takes that evidence and completes it. On a GPU, and for points for speed, a right program is
 * timed at its full size. Nothing else of ours may be running. */
Evidence *program_sizes_time(Context *context, RecordedRun *recorded, Evidence *checked);
