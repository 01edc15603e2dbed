/* pace.h: waiting, so as to stay within GitHub's rate limits. */
#pragma once

#include <glib.h>

/* Sleeps, and says why on standard error when it takes long enough to look like a hang. */
void pace_wait(double seconds, const char *reason);

/* Waits until one more write to that API fits the limits, and counts it. The count is kept in the
 * cache, so a restarted or simultaneous run shares the allowance. */
void pace_write(const char *api_url);
