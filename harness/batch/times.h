/* times.h: what a results folder has learnt about when work was handed in. GitHub's answers outlive
 * neither a deleted fork nor its retention, so they are kept in push-times.json. */
#pragma once

#include "base/json.h"

typedef struct Times Times;

Times *times_load(const char *folder);

/* Interned. NULL when nothing is known under the key. */
const char *times_get(const Times *times, const char *key);

/* Records a value, unless it is NULL or the key has one. Returns what the key then holds. */
const char *times_keep_first(Times *times, const char *key, const char *value);

/* Writes the file if anything was recorded. */
bool times_save(Times *times, GError **error);

/* An ISO 8601 time as a Unix time. NULL and other text give zero. */
gint64 times_parse(const char *text);

/* Whether the text is a time, and no later than that Unix time. */
bool times_is_by(const char *text, gint64 moment);

void times_free(Times *times);
