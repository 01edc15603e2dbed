/* overrides.h: overrides.csv, the scores and times that an instructor sets by hand. */
#pragma once

#include "base/json.h"

/* The strings are interned. A row has a score, a time or both. */
typedef struct {
    const cJSON *row;           /* As table.h gives it. */
    const char *student, *task; /* As written. The task may be NULL, as may the next two. */
    const char *handed_in, *reason;
    double score; /* NAN when there is none. */
} Override;

/* The rows, whose times are in the zone. Faults are ERROR_USAGE and name the file. */
cJSON *overrides_load(const char *path, GTimeZone *zone, GError **error);

Override override_of_row(const cJSON *row);

/* Copies the file into the results folder's earlier-overrides/, once for each content. The report's
 * download is saved over the file, and lacks its comments and extra columns. */
bool overrides_keep_copy(const char *path, const char *folder, GError **error);

/* Adds the real path of the folder's overrides.csv to the first list of interned strings, unless it
 * is there already. Files that are only named nearly so go into the second. */
void overrides_find(const char *folder, GPtrArray *paths, GPtrArray *misnamed);
