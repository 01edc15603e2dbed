#include "sandbox/usage.h"

#include <string.h>
#include <time.h>

#include "base/file.h"
#include "base/list.h"

static double clock_seconds(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

double usage_now(void)
{
    return clock_seconds(CLOCK_MONOTONIC);
}

char *usage_thread_file(pid_t pid, pid_t thread, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/%s", pid, thread, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

GArray *usage_threads(pid_t pid)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GPtrArray) names = file_list(folder);
    GArray *threads = g_array_new(false, false, sizeof(pid_t));
    for (guint i = 0; i < names->len; i++) {
        const pid_t thread = g_ascii_strtoll(names->pdata[i], NULL, 10);
        g_array_append_val(threads, thread);
    }
    return threads;
}

static double numeric_field(char *text, int index)
{
    while (index--)
        g_ascii_strtod(text, &text);
    return g_ascii_strtod(text, NULL);
}

Usage usage_read(pid_t pid)
{
    Usage usage = {0};
    clockid_t clock;
    if (clock_getcpuclockid(pid, &clock) == 0)
        usage.cpu_seconds = clock_seconds(clock);
    g_autoptr(GArray) threads = usage_threads(pid);
    for (guint i = 0; i < threads->len; i++) {
        g_autofree char *schedule =
            usage_thread_file(pid, g_array_index(threads, pid_t, i), "schedstat");
        usage.waiting_seconds += numeric_field(schedule, 1) / 1e9;
        if (i < USAGE_MAX_THREADS)
            usage.eager_seconds[i] =
                (numeric_field(schedule, 0) + numeric_field(schedule, 1)) / 1e9;
    }
    g_autofree char *own = usage_thread_file(getpid(), gettid(), "schedstat");
    usage.own_waiting_seconds = numeric_field(own, 1) / 1e9;
    usage.wall_seconds = usage_now();
    return usage;
}

double usage_undisturbed_seconds(const Usage *before, const Usage *after, int cores)
{
    const double wall = after->wall_seconds - before->wall_seconds;
    const double waiting = MAX(0, after->waiting_seconds - before->waiting_seconds);
    const double least = (after->cpu_seconds - before->cpu_seconds) / cores;
    return MIN(wall, MAX(wall - waiting / cores, least));
}

double usage_lap_seconds(const Usage *before, const Usage *after, int cores)
{
    double total = 0, longest = 0;
    for (int i = 0; i < USAGE_MAX_THREADS; i++) {
        total += after->eager_seconds[i] - before->eager_seconds[i];
        longest = MAX(longest, after->eager_seconds[i] - before->eager_seconds[i]);
    }
    /* The work, spread over as many cores as it wanted. That is never more than it has, so a
     * process gains nothing by making its own threads wait. */
    const double width = longest > 0 ? CLAMP(total / longest, 1, cores) : cores;
    const double working = (after->cpu_seconds - before->cpu_seconds) / width;
    /* Time that no waiting explains, such as sleep, counts too. */
    const double wall = after->wall_seconds - before->wall_seconds;
    const double waiting = after->waiting_seconds - before->waiting_seconds +
                           after->own_waiting_seconds - before->own_waiting_seconds;
    return MIN(wall, MAX(working, wall - waiting));
}

static double memory_field(pid_t pid, int index)
{
    g_autofree char *pages = usage_thread_file(pid, pid, "statm");
    return numeric_field(pages, index) * sysconf(_SC_PAGESIZE);
}

size_t usage_mapped_bytes(pid_t pid)
{
    return memory_field(pid, 0);
}

size_t usage_private_bytes(pid_t pid)
{
    const double resident = memory_field(pid, 1), shared = memory_field(pid, 2);
    return MAX(0, resident - shared);
}

bool usage_is_asleep(pid_t pid)
{
    g_autoptr(GArray) threads = usage_threads(pid);
    FOR_VALUES (const pid_t, thread, threads) {
        g_autofree char *status = usage_thread_file(pid, *thread, "stat");
        const char *name_end = strrchr(status, ')');
        if (name_end && !g_str_has_prefix(name_end, ") S") && !g_str_has_prefix(name_end, ") Z"))
            return false;
    }
    return true;
}
