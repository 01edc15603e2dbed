/* host_code.h: "host_code" in a task.json, for courses whose students choose the API and the
 * geometry in a host program that is not itself graded. docs/tasks.md gives the keys. */
#pragma once

#include "submission/submission.h"
#include "task/task.h"

/* settings may be NULL. Faults are ERROR_USAGE. */
bool host_code_check(const cJSON *settings, GError **error);

/* If the tree holds the task's host program, gives the submission the launch.c that the program
 * amounts to, or else the state that says why it cannot be graded. */
void host_code_apply(const Task *task, Tree *tree, Submission *submission);
