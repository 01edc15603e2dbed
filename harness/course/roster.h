/* roster.h: a list of students, in our columns or those of Classroom 50, the old GitHub Classroom,
 * Canvas or Moodle. */
#pragma once

#include "base/json.h"

/* An array of students. Each has a unique "id" and the "line" it is on, and may have "name",
 * "group", "email", "login", "github_id", "lms_id", "sis_id", "repository" and "ref". Staff are
 * left out, and their logins added to that array. Faults are ERROR_USAGE and name the file and
 * line. */
cJSON *roster_load(const char *path, GPtrArray *staff, GError **error);
