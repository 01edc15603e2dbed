/* carry.h: carries over what earlier runs graded. A grade stays until the same submission is graded
 * again, whatever this run's source lacks. */
#pragma once

#include "batch/state.h"

/* Admits the students of earlier runs, with their attempts. This run's handins have theirs. */
bool carry_over(Batch *batch, GError **error);

/* The student of this run that one from another index is, added if new. */
Student *carry_student(Batch *batch, const Student *other, const char *task);

/* Takes a new attempt and saves it, unless it found no work or could not look at it, and the folder
 * has a grade for it. */
bool carry_save_attempt(Batch *batch, const FolderTask *task, Attempt *attempt, GError **error);
