/* terms.h: what the instructor set for single students: groups, extensions and overrides. */
#pragma once

#include "batch/intake.h"
#include "batch/students.h"

/* Gives students their "group" from the course file, and their grades the "extension". */
bool terms_apply_course(const Course *course, Intake *intake, Students *students, GError **error);

/* Gives grades the "override" and "handed_in" of a CSV file. task_names are all that a row may
 * name; rows for tasks that this run does not grade are passed over. */
bool terms_apply_overrides(const char *path, const GPtrArray *task_names, Intake *intake,
                           Students *students, GError **error);
