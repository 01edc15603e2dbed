/* batch.h: grades a class into a results folder (docs/class.md). */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "grade/grader.h"

typedef struct {
    int number, count; /* The first is number 1. All zeros is the whole class. */
} Shard;

typedef struct {
    const char *source; /* NULL only scores the folder again. */
    const char *out;
    const char *task, *course, *roster, *language; /* Each may be NULL, as may the next three. */
    const char *branch;
    const char *repositories;
    const char *github_repository;
    GArray *pull_requests; /* Their numbers (int); NULL for all. */
    Shard shard;
    GradeOptions judge;
} BatchOptions;

typedef struct {
    char *summary;   /* For the terminal. The caller frees it. */
    size_t ungraded; /* Submissions left without a score. */
} BatchOutcome;

bool batch_run(const BatchOptions *options, BatchOutcome *outcome, GError **error);
