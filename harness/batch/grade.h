/* grade.h: a submission's result within its course: the task's points, lateness and overrides. */
#pragma once

#include "batch/intake.h"

cJSON *grade_result(const Course *course, const Handin *handin, const cJSON *evidence);

/* Scores a result again on today's terms, in the current language. Without a task, its points and
 * lateness stay as they are. */
void grade_score(cJSON *result, const Course *course, const CourseTask *task, const cJSON *student);
