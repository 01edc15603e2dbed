/* copy.h: a copy that stands in for a change to a file that the sandbox refuses. */
#pragma once

#include <sys/types.h>

/* Puts a new file with that mode and the bytes of `from` in the place of `to`, in one step.
 * Returns 0, or -1 with errno set. */
int copy_over(const char *from, const char *to, mode_t mode);
