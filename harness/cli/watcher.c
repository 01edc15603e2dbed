#include "cli/watcher.h"

#include <string.h>

#include "base/error.h"
#include "base/list.h"

enum {
    LEAST_PAUSE_US = 8 * 1000,
    /* Pauses are this many times the reading, so that a large tree does not keep a core busy. */
    IDLE_FACTOR = 20,
    /* An editor that replaces a file leaves it missing or empty for a moment. */
    GRACE_US = 300 * 1000,
};

static bool is_same(const Submission *a, const Submission *b)
{
    return a->state == b->state && g_strcmp0(a->sha256, b->sha256) == 0 &&
           g_strcmp0(a->problem, b->problem) == 0 && g_strcmp0(a->doubt, b->doubt) == 0 &&
           g_strcmp0(a->options, b->options) == 0 &&
           memcmp(a->group, b->group, sizeof a->group) == 0;
}

static bool looks_half_saved(const Submission *submission, const Submission *last)
{
    FOR_EACH (const SourceFile, before, last->files) {
        const SourceFile *now = submission_file(submission, before->path);
        if (!now || (!g_bytes_get_size(now->bytes) && g_bytes_get_size(before->bytes)))
            return true;
    }
    return false;
}

static Submission *read_now(const Location *location, Task *task, const char *id)
{
    g_autoptr(GError) error = NULL;
    Submission *submission = locate_submission(location, &task, &error);
    if (submission)
        return submission;
    error->code = ERROR_MISSING;
    return submission_from_error(id, error);
}

Submission *watcher_next(const Location *location, Task *task, const Submission *last)
{
    g_autoptr(Submission) seen = NULL;
    for (gint64 seen_at = 0;;) {
        const gint64 start = g_get_monotonic_time();
        g_autoptr(Submission) now = read_now(location, task, last->id);
        const gint64 reading = g_get_monotonic_time() - start;
        if (is_same(now, last)) {
            g_clear_pointer(&seen, submission_free);
            g_usleep(CLAMP(IDLE_FACTOR * reading, LEAST_PAUSE_US, G_USEC_PER_SEC));
            continue;
        }
        if (!seen || !is_same(now, seen)) {
            g_clear_pointer(&seen, submission_free);
            seen = g_steal_pointer(&now);
            seen_at = start;
        } else if (!looks_half_saved(seen, last) || start - seen_at > GRACE_US) {
            return g_steal_pointer(&seen);
        }
        g_usleep(LEAST_PAUSE_US / 2);
    }
}
