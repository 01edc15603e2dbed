/* pace.h: waiting, so as to stay within GitHub's rate limits. */
#pragma once

#include <stdbool.h>

/* Sleeps. When that takes long enough to look like a hang, says why and returns true. */
bool pace_wait(double seconds, const char *reason);

/* Waits until one more write to that API fits the limits. After a short wait it counts the write
 * and returns true; after a long one, call it again. The count is kept in the cache, so a restarted
 * or simultaneous run shares the allowance. */
bool pace_write(const char *api_url);
