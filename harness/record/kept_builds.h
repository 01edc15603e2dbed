/* kept_builds.h: the builds that later ones start from, in memory. Past a limit, those that were
 * used longest ago are dropped. Safe to call from threads. */
#pragma once

#include <glib.h>

/* A new reference to a snapshot that must not be changed, or NULL. */
GPtrArray *kept_builds_find(const char *key);

/* What the snapshot shares with base, which may be NULL, does not count against the limit. */
void kept_builds_add(const char *key, GPtrArray *snapshot, const GPtrArray *base);
