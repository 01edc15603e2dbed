/* task_branch.h: which of a course repository's branches is a task's, when nobody has said. */
#pragma once

#include "course/course.h"
#include "submission/pulls.h"
#include "submission/submission.h"

/* The branch that GitHub says a pull request is opened against, or NULL. */
typedef const char *(*StatedBase)(const Pull *pull, void *context);

/* Of the branches that hold the task's kernel, the one whose pull requests answer it. None is
 * ERROR_MISSING, and no clear winner ERROR_USAGE. is_partial says that most of the class's pull
 * requests are out of sight. */
Branch *task_branch_find(Pulls *pulls, const CourseTask *task, bool is_partial,
                         StatedBase stated_base, void *context, GError **error);

/* The task's files as the branch has them. */
Submission *task_branch_files(const Pulls *pulls, const Branch *branch, const CourseTask *task);

/* For a pull request whose history suits both branches: whether it began with all of the branch's
 * kernel files, and not with kernels that the other branch has kept and this one has replaced. */
bool task_branch_suits_as_well(const Pulls *pulls, const CourseTask *task, const Branch *branch,
                               const Branch *other, const Pull *pull);
