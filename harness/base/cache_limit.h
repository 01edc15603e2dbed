/* cache_limit.h: keeps the cache within CLGRADE_CACHE_MIB, across all processes that share it. */
#pragma once

#include <stddef.h>

/* Counts an entry that has just been written, and removes old ones if the cache is now too large.
 */
void cache_limit_add(size_t bytes);
