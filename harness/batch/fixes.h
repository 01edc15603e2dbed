/* fixes.h: the fixes of a batch, which are searched for once all its grades are saved. */
#pragma once

#include "batch/state.h"

/* Remembers a handin that has just been graded, if there is an edit to try and the course allows. */
void fixes_note(Batch *batch, const FolderTask *task, Handin *handin, const Evidence *evidence);

/* Adds what is found to the results, and writes them again. A machine that can no longer grade
 * costs only the fixes. */
bool fixes_search(Batch *batch, GError **error);
