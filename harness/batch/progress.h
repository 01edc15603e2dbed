/* progress.h: counts and time left, on standard error: a bar on a terminal, otherwise a line every
 * ten seconds. Quick jobs show nothing. */
#pragma once

#include <glib.h>

typedef struct Progress Progress;

Progress *progress_new(const char *label, size_t total);

/* That many more are done. Safe to call from threads. */
void progress_advance(Progress *progress, size_t count);

/* A line of its own, above the bar. */
void progress_say(Progress *progress, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Erases the bar. */
void progress_free(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_free)
