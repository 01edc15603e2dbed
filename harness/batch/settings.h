/* settings.h: which course file, tasks and roster a run has. A results folder remembers the two
 * files, or a forgotten option would silently lift every penalty. */
#pragma once

#include "batch/state.h"

/* Loads them, and lists the course's and the folder's tasks in the index. */
bool settings_load(Batch *batch, GError **error);

/* Gives a task the points, title and rule for attempts of its entry in the course, if it has one.
 */
void settings_apply_course(const Batch *batch, FolderTask *task);

/* Refuses a file of the instructor's that a run into the folder would replace. path may be NULL. */
bool settings_check_not_output(const char *path, const char *folder, GError **error);
