/* scoring.h: a submission's result within its course: the task's points, lateness and overrides. */
#pragma once

#include "batch/state.h"

/* A manual task has no evidence. */
Attempt *scoring_new_attempt(Batch *batch, const FolderTask *task, const Handin *handin,
                             const Evidence *evidence);

/* Scores an attempt again with today's settings, in the current language. If the course does not
 * list the task, its points and lateness stay as they are. */
void scoring_apply(Batch *batch, const FolderTask *task, const Student *student, Attempt *attempt);
