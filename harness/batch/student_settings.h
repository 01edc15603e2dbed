/* student_settings.h: what the instructor set for single students: groups, extensions, overrides.
 */
#pragma once

#include "batch/state.h"

/* Gives students their groups and extensions from the course file, and their overrides. */
bool student_settings_apply(Batch *batch, GError **error);

/* Takes the task's overrides from the students of another index, if their file went with settings
 * that this run lacks. */
void student_settings_keep(Batch *batch, const FolderTask *task, const GPtrArray *others);
