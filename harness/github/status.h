/* status.h: the tick or cross that GitHub shows beside a commit. */
#pragma once

#include "github/client.h"

/* The name under which the task's commit status is set. Interned. */
const char *status_context(const char *task);

/* A commit's statuses, newest first; none for a commit that GitHub does not have. */
cJSON *status_list(GitHub *github, const char *repository, const char *commit, GError **error);

/* The status to post for a result; NULL if the newest with its context already says the same. */
cJSON *status_to_post(const cJSON *result, const cJSON *statuses);
