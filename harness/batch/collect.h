/* collect.h: the one place where a batch turns a student's tree into a submission. Safe to call
 * from threads, for different trees. */
#pragma once

#include "course/course.h"
#include "submission/submission.h"

typedef struct {
    Tree *tree;    /* NULL when it could not be had... */
    GError *cause; /* ...and then why. */
    Tree *start;   /* Where the student branched off, or NULL. */
} Work;

Submission *collect_submission(const char *id, const Course *course, const CourseTask *task,
                               const Work *work);

/* Whether the tree has a kernel file of this task, and of no other, that none of the other trees
 * has as it is. */
bool collect_has_new_kernel(const Course *course, const CourseTask *task, Tree *tree,
                            const GPtrArray *others);

/* Whether a new or changed kernel in any language is named like one of the task's: add.cu for
 * add.cl. before may be NULL. */
bool collect_has_new_namesake(const CourseTask *task, Tree *tree, Tree *before);
