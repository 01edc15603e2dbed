/* project.h: every file that building a student's whole program may need. */
#pragma once

#include "base/list.h"
#include "submission/submission.h"

enum {
    PROJECT_MAX_BYTES = 24 << 20,
    PROJECT_MAX_FILES = 4096,
};

/* An array of SourceFile, sorted by path. It leaves out hidden files, which may hold tokens, and
 * the student's own build folders, and pictures that do not fit or cannot be read. Past a limit it
 * is ERROR_LIMIT. */
GPtrArray *project_read(Tree *tree, GError **error);

/* The same files without the folder that an archive wrapped them all in, which is what comes before
 * kernel_path; NULL when there is no such folder. */
Tree *project_unwrap(Tree *tree, const Submission *submission, const char *kernel_path);

/* Whether the name is that of C, C++ or OpenCL source. */
bool project_is_source(const char *path);

/* Where one of a program's OpenCL sources came from. It has a path or a source. */
typedef struct {
    char *path;   /* A file of the project's. */
    char *source; /* Text that the program put together itself. */
    char *macros; /* #define lines for its -D options; may be NULL. */
} ProgramOrigin;

typedef LIST(ProgramOrigin) ProgramOrigins;

bool project_is_same_program(const ProgramOrigin *one, const ProgramOrigin *other);

/* The same programs, each with a path in place of a source that a file holds. */
ProgramOrigins project_find_programs(const Submission *submission, const ProgramOrigins *sources);

void project_clear_programs(ProgramOrigins *programs);

/* Those sources as a submission of kernels. One with no file gets a path with this prefix, but
 * lines that a preprocessor has marked keep their own files. */
#define PROJECT_NO_FILE ".recorded-"
Submission *project_kernels(const Submission *submission, const ProgramOrigins *programs);

/* Sets the submission's project, if it has host code, and hashes it. The program may keep its
 * kernels anywhere, so a missing kernel file is no longer a problem. */
void submission_add_project(Submission *submission, Tree *tree);
