/* starter.h: recognises a submission that is still the task's starter. */
#pragma once

#include "submission/submission.h"
#include "task/task.h"

/* Comments, layout and preprocessor lines that add no code do not count as work. */
bool starter_is_untouched(const Task *task, const Submission *submission);
