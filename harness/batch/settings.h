/* settings.h: which course file, roster and overrides a run reads. A results folder remembers the
 * first two, or a forgotten option would silently lift every penalty. */
#pragma once

#include "batch/ledger.h"

/* Where the folder's "course" or "roster" is today, as an absolute path; NULL if it has none. A
 * file that was moved or copied along with the folder is found at its new place. */
char *settings_remembered(const Ledger *ledger, const char *key);

/* Writes those paths, which may be NULL, into an index for the folder. */
void settings_remember(cJSON *index, const Ledger *ledger, const char *course, const char *roster);

/* Refuses a file of the instructor's that a run into the folder would replace. path may be NULL. */
bool settings_check_not_output(const char *path, const char *folder, GError **error);

/* Adds the real path of the folder's overrides.csv to the first array, unless it is there already.
 * Files that are only named nearly so go into the second. */
void settings_find_overrides(const char *folder, GPtrArray *paths, GPtrArray *misnamed);
