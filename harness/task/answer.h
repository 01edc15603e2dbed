/* answer.h: the one rule, for check and batch alike, that says which of a student's files are the
 * answer to a task (docs/check.md). Safe to call from threads, for different trees. */
#pragma once

#include "task/answer_survey.h"

/* Never fails: what went wrong is in the submission's state, problem and doubt. */
Submission *answer_find(const char *id, const AnswerSearch *search);
