/* import.h: `clgrade init --from`: a course file and tasks for a repository as it stands. */
#pragma once

#include "grade/options.h"

typedef struct {
    const char *location;
    char **toolchain; /* Folders; may be NULL. */
    const char *language;
    GradeOptions grading;
    void (*report)(const char *text); /* Gets each task's findings as they are made. */
} ImportOptions;

/* An array of SourceFile: course.json, and a task.json for each program. */
GPtrArray *import_course(const ImportOptions *options, GError **error);
