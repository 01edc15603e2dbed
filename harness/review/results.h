/* results.h: reads results (docs/result.md), saved or in memory. */
#pragma once

#include "base/json.h"
#include "review/verdict.h"

/* The result in a file, or all those in a batch's folder, as an array that may be empty. Any file
 * that is not a result is an ERROR_USAGE that names it. */
cJSON *results_load(const char *path, GError **error);

Verdict result_verdict(const cJSON *result);

/* The first comment by that rule, or with NULL the first of all; NULL when there is none. */
cJSON *result_comment(const cJSON *result, const char *rule);

/* A comment's "PATH:LINE", or its path alone; NULL when it has neither. Interned. */
const char *result_place(const cJSON *comment);

const char *result_id(const cJSON *result);
const char *result_commit(const cJSON *result); /* NULL outside git. */
int result_pull_request(const cJSON *result);   /* Zero when there is none. */
bool result_is_graded(const cJSON *result);

/* "graded", or the verdict that says why not. An override grades a result of any verdict. */
const char *result_label(const cJSON *result);
