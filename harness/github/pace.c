#include "github/pace.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/install.h"

enum {
    WRITES_PER_HOUR = 500,
    HOUR_SECONDS = 3600,
    /* GitHub counts a write when it arrives, which is later than we count it. */
    MARGIN_SECONDS = 15,
    SILENT_SECONDS = 5,
};

/* The times of the latest writes, newest first, in microseconds since the epoch. */
static gint64 writes[WRITES_PER_HOUR];

bool pace_wait(double seconds, const char *reason)
{
    if (seconds > SILENT_SECONDS)
        g_printerr("Waiting %.0f s: %s.\n", seconds, reason);
    if (seconds > 0)
        g_usleep(seconds * G_USEC_PER_SEC);
    return seconds > SILENT_SECONDS;
}

static double seconds_left(gint64 since, double period)
{
    return period - (double)(g_get_real_time() - since) / G_USEC_PER_SEC;
}

static int lock_record(const char *api_url)
{
    const char *folder = install_cache_path("github-writes");
    g_mkdir_with_parents(folder, 0700);
    const int fd = open(file_join(folder, text_hash(api_url)), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        flock(fd, LOCK_EX);
    return fd;
}

bool pace_write(const char *api_url)
{
    /* Without a usable cache, this process still paces itself. */
    g_auto(Descriptor) record = lock_record(api_url);
    gint64 saved[WRITES_PER_HOUR];
    if (pread(record, saved, sizeof saved, 0) == sizeof saved && saved[0] > writes[0])
        memcpy(writes, saved, sizeof writes);
    /* Times in the future, after the clock was set back, would make us wait for it to catch up. */
    if (writes[0] > g_get_real_time())
        memset(writes, 0, sizeof writes);

    if (pace_wait(seconds_left(writes[WRITES_PER_HOUR - 1], HOUR_SECONDS + MARGIN_SECONDS),
                  "GitHub allows 500 writes an hour"))
        return false;
    /* One a second also keeps within the 80 a minute. */
    pace_wait(seconds_left(writes[0], 1), "GitHub asks for a pause between writes");

    memmove(writes + 1, writes, sizeof writes - sizeof *writes);
    writes[0] = g_get_real_time();
    if (pwrite(record, writes, sizeof writes, 0) < 0)
        g_debug("The count of writes to GitHub was not saved.");
    return true;
}
