/* lateness.h: when work was handed in, by the server's clock alone. Commit dates are never read. */
#pragma once

#include "batch/intake.h"

/* The result's "late" (docs/result.md), or NULL when the task has no deadline. */
cJSON *lateness_of(const Course *course, const Handin *handin);

/* Asks GitHub for "pushed_at" wherever lateness depends on it. Answers are kept in the file, since
 * they outlive neither a deleted fork nor GitHub's retention. */
bool lateness_find_pushes(const Course *course, Intake *intake, const char *path, GError **error);
