/* manual.h: a task that the instructor scores, such as theory. Nothing of it is built or run. */
#pragma once

#include "base/json.h"
#include "course/course.h"
#include "submission/submission.h"

/* Its files are the first text files that differ from start, which may be NULL. Even with none it
 * is handed in, since the answer may be a picture or the text of a pull request. */
Submission *manual_submission(const char *id, Tree *tree, Tree *start);

/* A result (docs/result.md) that has no score, unless nothing was handed in. */
cJSON *manual_result(const CourseTask *task, const Submission *submission);
