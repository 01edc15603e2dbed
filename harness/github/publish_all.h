/* publish_all.h: sends each saved result to where it belongs. */
#pragma once

#include "base/json.h"

typedef struct {
    const char *repository; /* NULL leaves it to each result. */
    int pull_request;       /* Where a lone result goes; of several, which to take. Zero: any. */
    bool dry_run;
    bool (*print)(const char *text, GError **error); /* Gets a line about each result. */
} PublishOptions;

/* A result that cannot be posted stops no other, unless the token, a rate limit or the network is
 * the cause. Fails when any could not be posted. */
bool publish_all(cJSON *results, const PublishOptions *options, GError **error);
