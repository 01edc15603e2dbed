/* comparison.h: the evidence of a duel becomes what `clgrade diff --json` prints. */
#pragma once

#include "base/json.h"
#include "submission/submission.h"
#include "task/task.h"

/* See docs/feedback.md for the keys. */
cJSON *comparison_result(const Task *task, const Submission *old, const Submission *new,
                         const cJSON *duel);
