/* task_submission.h: a tree's files as a submission for a task. */
#pragma once

#include "submission/submission.h"
#include "task/task.h"

/* As submission_from_tree. Where the task has "host", every other file of the project comes too. */
Submission *task_submission(const Task *task, const char *id, Tree *tree, GStrv paths);
