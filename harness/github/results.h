/* results.h: saved results, and where on GitHub each belongs. */
#pragma once

#include "base/json.h"

/* The result in a file, or all those in a batch's folder, as an array that may be empty. Any file
 * that is not a result is an ERROR_USAGE that names it. */
cJSON *results_load(const char *path, GError **error);

/* These accept only what results_load gave. */
const char *result_id(const cJSON *result);
const char *result_commit(const cJSON *result); /* NULL outside git. */
int result_pull_request(const cJSON *result);   /* Zero when there is none. */
bool result_is_graded(const cJSON *result);

/* "graded", or the verdict that says why not. An override grades a result of any verdict. */
const char *result_label(const cJSON *result);
