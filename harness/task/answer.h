/* answer.h: the one rule, for check and batch alike, that says which of a student's files are the
 * answer to a task (docs/check.md). Safe to call from threads, for different trees. */
#pragma once

#include "submission/submission.h"
#include "task/task.h"

typedef struct {
    const Task *task;
    GStrv paths; /* The task's, or where this course keeps them. */
    Tree *tree;
    Tree *start;       /* What the student began from; NULL when unknown. */
    GStrv other_paths; /* The kernel files of the course's other tasks; may be NULL. */
} AnswerSearch;

/* Never fails: what went wrong is in the submission's state, problem and doubt. */
Submission *answer_find(const char *id, const AnswerSearch *search);

/* Whether the file is named as one of other_paths. */
bool answer_is_for_other_task(const AnswerSearch *search, const char *path);
