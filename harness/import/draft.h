/* draft.h: writes the task.json for one of a branch's programs, by trying it on pull requests. */
#pragma once

#include "base/json.h"
#include "grade/options.h"
#include "import/programs.h"

typedef struct {
    const char *location; /* Of the course's repository: a URL or an absolute path. */
    Pulls *pulls;
    char **toolchain; /* Absolute paths; may be NULL. */
    GradeOptions options;
} ImportSource;

typedef struct {
    const ImportSource *source;
    const TaskBranch *branch;
    const StarterBuild *build;
    const StarterProgram *program;
    const char *name;
    cJSON *json;
    bool is_manual;  /* The task needs a model solution before it can grade. */
    GString *report; /* What was found and what could not be told, a line for each. */
} Draft;

/* Fills json and adds to report. An error is the machine's or the settings'. */
bool draft_write(Draft *draft, GError **error);

/* The name of a built-in task that grades the branch as it stands; NULL if there is none. */
const char *draft_find_built_in(Draft *draft);
