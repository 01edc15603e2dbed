/* answer_survey.h: what else in a student's files could be the answer, besides those that have the
 * task's names. */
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

/* Each holds paths, borrowed from the tree and NULL-terminated. */
typedef struct {
    GPtrArray *answers;    /* Other files with the task's kernel, each with different code. */
    GPtrArray *unknown;    /* Files with other kernels, of no task that is known. */
    GPtrArray *archives;   /* Those that can be opened. */
    GPtrArray *unreadable; /* Links, and other kernel files and archives that cannot be read. */
    GPtrArray *misnamed;   /* The task's kernel under another extension. */
    GPtrArray *addresses;  /* Shortcuts and pages that may point at the answer. */
    GPtrArray *other_apis; /* Vulkan, and CUDA that a host program may launch. */
    char *starter;         /* An empty file or a starter at the top, under another name; or NULL. */
    bool has_other_kernels; /* Unknown ones, or another task's. */
} Survey;

/* named is what lies under the task's names, and may have no files. Files that are as the course
 * gave them, hidden, built, or part of a task's own folder are passed over. */
Survey survey_take(const AnswerSearch *search, const Submission *named, bool named_is_work);

typedef enum {
    HOST_PROGRAM_NONE,
    HOST_PROGRAM_UNREAD, /* There are C++ files, which may launch the kernels in their own way. */
    HOST_PROGRAM_GRADED, /* The task runs it or reads its launches, which it can do only in OpenCL.
                          */
} HostProgram;

HostProgram survey_host_program(const AnswerSearch *search);

/* Whether the file is named as one of other_paths. */
bool survey_is_for_other_task(const AnswerSearch *search, const char *path);

/* Whether the file is as the student got it. */
bool survey_is_unchanged(const AnswerSearch *search, const char *path, GBytes *bytes);

/* Whether the text is nothing but a URL, a path or a Git LFS pointer. */
bool survey_is_only_an_address(GBytes *bytes);

void survey_clear(Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)
