/* submission.h: the bytes that one grade depends on, gathered from a tree. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "submission/tree.h"
#include "submission/unit.h"

typedef enum {
    SUBMISSION_READY,
    SUBMISSION_MISSING,        /* No kernel file. */
    SUBMISSION_AMBIGUOUS,      /* Several files could be the kernel. */
    SUBMISSION_OVER_LIMIT,     /* Too large, or too many includes. */
    SUBMISSION_UNSUPPORTED,    /* In Vulkan, or in CUDA with a host program. */
    SUBMISSION_UNCLEAR_LAUNCH, /* A host program launches it, which the task does not run. */
    SUBMISSION_UNREADABLE,     /* Our fault, the machine's or the network's. */
    SUBMISSION_UNUSABLE, /* Damaged, or not where it should be: grading again will not help. */
} SubmissionState;

/* Its strings are interned, but for the options. */
typedef struct {
    const char *id;
    const char *commit; /* NULL outside git. */
    bool has_tree;      /* There were files to look for the kernel in. */
    SubmissionState state;
    const char *problem; /* The cause, in any state but ready. */
    /* Why these files or this task may not be the ones meant, and what to do; or NULL. An accepted
     * answer keeps its score, and any other gets none. */
    const char *doubt;
    bool has_other_kernels; /* Instead of an answer, there are kernels for something else. */
    GPtrArray *files;       /* SourceFile: kernels and includes, the first kernel first. */
    GPtrArray *units;       /* Unit: one program for each kernel file. */
    Unit *launch;           /* The student's launch.c, or NULL. */
    const char *sha256;     /* Of the kernel file when it is the only file, else of them all. */
    GPtrArray *project;     /* SourceFile: all of a host program (project.h), or NULL. */
    GPtrArray *links;       /* The paths of the links and submodules that it leaves out, or NULL. */
    /* What a host program chose for these kernels, to replace the task's; NULL and zeros if not. */
    char *options;
    guint64 group[3];
} Submission;

/* One that is ready and has no files yet. */
Submission *submission_new(const char *id);

/* Takes each of the NULL-terminated paths from the tree, or else the one file of that name or
 * a copy's (copy_name.h), with their includes and the launch file. Never fails: what went wrong is
 * in state and problem. The tree is not needed afterwards. */
Submission *submission_from_tree(const char *id, Tree *tree, const char *const *paths);

/* A kernel file on disk, whatever its name. Its includes may reach as far as its folder, or to the
 * top of the repository when it lies at one of the task's paths. */
Submission *submission_from_file(const char *id, const char *file, const char *const *paths);

/* The top of the repository, ending in "/", when the file lies at one of the paths; else NULL. */
const char *submission_repository_of(const char *file, const char *const *paths);

/* One kernel file, whatever its name, that can include nothing. */
Submission *submission_from_bytes(const char *id, const char *name, GBytes *bytes);

/* A submission that could not be had. Only ERROR_MACHINE makes it unreadable. */
Submission *submission_from_error(const char *id, const GError *cause);

void submission_set_problem(Submission *submission, const GError *cause);

/* Interned. */
const char *source_files_hash(const GPtrArray *files);

/* The format gives its problem. */
void submission_restate(Submission *submission, SubmissionState state, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Keeps the first doubt that is raised. */
void submission_doubt(Submission *submission, const char *format, ...) G_GNUC_PRINTF(2, 3);

const SourceFile *submission_file(const Submission *submission, const char *path);

/* The unit of one of its files, with includes from among the others. NULL past a limit. */
Unit *submission_paste(Submission *submission, const SourceFile *file);

/* A copy of a ready submission, with other bytes in one of its files. The edit must not include a
 * file that the submission lacks. NULL when it takes a unit past a limit. */
Submission *submission_edited(const Submission *submission, const char *path, GBytes *bytes);

SourceFile *source_file_new(const char *path, GBytes *taken_bytes);

/* Frees a SourceFile, as an array of them needs. */
void source_file_free(void *file);

void submission_free(Submission *submission);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Submission, submission_free)
