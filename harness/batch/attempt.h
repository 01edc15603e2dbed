/* attempt.h: one graded submission of a student's: its result, its files, and where it came from.
 */
#pragma once

#include "base/codec.h"

/* The keys of a result's "submission" (docs/result.md). Strings are interned, or NULL. */
typedef struct {
    const char *id, *commit, *sha256;
    int pull_request;
    const char *branch, *title, *repository, *url, *head_repository;
    const char *opened_at, *pushed_at, *seen_at;
    const char *version_of;
} Origin;

extern const Codec origin_codec;

typedef struct {
    cJSON *result;
    GPtrArray *files; /* SourceFile. */
    Origin origin;    /* Scoring writes it back into the result. */
    bool is_scored;   /* With today's settings. */
} Attempt;

/* Takes the result, and a reference to the files. */
Attempt *attempt_new(cJSON *result, GPtrArray *files);

Attempt *attempt_copy(const Attempt *attempt);

/* The points before any penalty or override. NAN when it was not graded. */
double attempt_earned(const Attempt *attempt);

/* Whether no answer was found in it. */
bool attempt_is_empty(const Attempt *attempt);

void attempt_free(void *attempt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attempt, attempt_free)
