/* proposals.h: the edits that are worth trying on a graded submission. They are guesses. */
#pragma once

#include "fix/editor.h"
#include "grade/evidence.h"
#include "task/task.h"

/* The likeliest first. The result is the review of that evidence. */
Proposals proposals_for(const Task *task, const Submission *submission, const Evidence *evidence,
                        const cJSON *result);
