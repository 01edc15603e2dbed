/* class_fit.h: whether a task fits the course at all, as the starter and the class show it. */
#pragma once

#include "batch/state.h"

/* Sets the task's fit. When it does not fit, each submission gets a doubt, so nobody loses marks.
 */
void class_fit_check(Batch *batch, FolderTask *task);
