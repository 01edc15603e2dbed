#include "batch/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"

enum {
    BAR_WIDTH = 24,
    BAR_INTERVAL_MS = 100,
    LINE_INTERVAL_MS = 10000
};
#define ERASE_LINE "\r\033[K"

struct Progress {
    GMutex lock;
    const char *label;
    size_t total, done;
    bool is_bar, was_shown;
    gint64 last_shown;
    /* Cached results come first and at once, so the pace is taken from after them. */
    gint64 paced_since;
    size_t done_before_pace;
};

Progress *progress_new(const char *label, size_t total)
{
    Progress *progress = g_new0(Progress, 1);
    g_mutex_init(&progress->lock);
    progress->label = label;
    progress->total = total;
    progress->is_bar = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    progress->last_shown = progress->paced_since = g_get_monotonic_time();
    return progress;
}

static void show(const Progress *progress, gint64 now)
{
    g_autoptr(GString) line = g_string_new(progress->is_bar ? ERASE_LINE : "");
    g_string_append_printf(line, "%s ", progress->label);
    for (size_t i = 0; progress->is_bar && i < BAR_WIDTH; i++)
        g_string_append(line, i < progress->done * BAR_WIDTH / progress->total ? "█" : "░");
    g_string_append_printf(line, "%s%zu of %zu", progress->is_bar ? " " : "", progress->done,
                           progress->total);
    const double each = (double)(now - progress->paced_since) / G_USEC_PER_SEC /
                        (double)(progress->done - progress->done_before_pace);
    const int left = (int)(each * (double)(progress->total - progress->done) + 0.5);
    fprintf(stderr, "%s, %d:%02d left%s", line->str, left / 60, left % 60,
            progress->is_bar ? "" : "\n");
}

void progress_advance(Progress *progress, size_t count)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&progress->lock);
    const gint64 now = g_get_monotonic_time();
    const bool is_still_instant =
        progress->done == progress->done_before_pace && now - progress->paced_since < 5000;
    progress->done += count;
    if (now - progress->last_shown >
        1000 * (progress->is_bar ? BAR_INTERVAL_MS : LINE_INTERVAL_MS)) {
        show(progress, now);
        progress->last_shown = now;
        progress->was_shown = true;
    }
    if (is_still_instant || progress->done == count) {
        progress->paced_since = now;
        progress->done_before_pace = progress->done;
    }
}

void progress_say(Progress *progress, const char *format, ...)
{
    g_autofree char *line = TEXT_FROM_ARGUMENTS(format);
    fprintf(stderr, "%s%s\n", progress->is_bar ? ERASE_LINE : "", line);
}

void progress_free(Progress *progress)
{
    if (progress->is_bar && progress->was_shown)
        fputs(ERASE_LINE, stderr);
    g_mutex_clear(&progress->lock);
    g_free(progress);
}
