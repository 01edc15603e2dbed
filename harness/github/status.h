/* status.h: the tick or cross that GitHub shows beside a commit. */
#pragma once

#include "github/client.h"

/* The name under which the task's commit status is set. Interned. */
const char *status_context(const char *task);

/* A commit's statuses, newest first; none for a commit that GitHub does not have. */
cJSON *status_list(GitHub *github, const char *repository, const char *commit, GError **error);

/* Its state, context and description. */
cJSON *status_of_result(const cJSON *result);

/* Whether the newest of those with that context already says the same. */
bool status_is_latest(const cJSON *statuses, const cJSON *wanted);
