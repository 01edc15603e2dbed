/* workflows.h: the workflows that `clgrade init` writes, from the templates in workflows/. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *name;
    const char *files[3]; /* For .github/workflows; NULL-terminated. */
    bool has_course_file;
    bool names_repository; /* It is kept outside the repository that it grades. */
    bool runs_for_student; /* In a copy that may belong to the student's own account. */
    const char *next_steps;
} WorkflowKind;

typedef struct {
    const WorkflowKind *kind;
    const char *harness;    /* OWNER/NAME[@REF] of clgrade; NULL is the owner's fork. */
    const char *repository; /* When the kind names one. */
    const char *task;
    const char *branch; /* The task's, for the course file; may be NULL. */
    const char *language;
} WorkflowOptions;

/* An unknown name is an ERROR_USAGE that lists the kinds. */
const WorkflowKind *workflows_kind(const char *name, GError **error);

/* The text of one of the kind's files. A bad option is ERROR_USAGE. */
char *workflows_text(const WorkflowOptions *options, const char *file, GError **error);

/* What is left to do once the files are written. Free it. */
char *workflows_next_steps(const WorkflowOptions *options);
