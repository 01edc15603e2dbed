/* graders.h: a result in the file formats of other grading systems. */
#pragma once

#include "base/json.h"
#include "task/task.h"

/* Checks, before anything is graded, that the format is known and has its variables. */
bool graders_check_format(const char *format, GError **error);

/* Neither format can say "not graded", so such a result is an ERROR_MACHINE, never a zero. */
cJSON *graders_convert(const char *format, const cJSON *result, const Task *task, GError **error);

/* Writes into the current folder what that grader shows to the student, if it is not in the result
 * file. It does so for a result with no score too. */
bool graders_write_review(const char *format, const cJSON *result, GError **error);
