/* cache.h: a store of things that can be made again, under $XDG_CACHE_HOME/clgrade. A damaged entry
 * reads as a miss and a failed write is ignored, so the cache can cost time but never a grade.
 * Past its size limit, the entries that were used longest ago are removed. */
#pragma once

#include <glib.h>

#include "base/json.h"

/* A SHA-256 that already covers this build of clgrade. */
GChecksum *cache_key_new(void);

/* Each part is hashed with its length, so parts cannot run into each other. */
void cache_key_add(GChecksum *key, const void *data, size_t size);
void cache_key_add_text(GChecksum *key, const char *text);

/* NULL on a miss. */
GBytes *cache_get(const char *section, const char *key);
cJSON *cache_get_json(const char *section, const char *key);

void cache_put(const char *section, const char *key, const void *data, size_t size);
void cache_put_json(const char *section, const char *key, const cJSON *json);
