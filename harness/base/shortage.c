#include "base/shortage.h"

#include <sys/resource.h>
#include <sys/statvfs.h>

#include "base/error.h"
#include "base/list.h"
#include "base/parallel.h"

enum {
    DESCRIPTORS = 256,
    FILES = 1000,
    CPU_SECONDS = 600,
};

/* Address space for the driver's libraries, and for each of its threads' stack and heap. */
static const guint64 driver_bytes = (guint64)2 << 30, thread_bytes = 128 << 20;

static bool check_limits(const Needs *needs, GError **error)
{
    const guint64 memory = needs->memory_bytes + driver_bytes + thread_bytes * parallel_cores();
    const struct {
        int resource;
        char option;
        guint64 least, unit;
    } limits[] = {
        {RLIMIT_AS, 'v', memory, 1024},
        {RLIMIT_DATA, 'd', memory, 1024},
        {RLIMIT_STACK, 's', SHORTAGE_STACK_BYTES, 1024},
        {RLIMIT_FSIZE, 'f', needs->file_bytes, 1024},
        {RLIMIT_NPROC, 'u', needs->tasks, 1},
        {RLIMIT_NOFILE, 'n', DESCRIPTORS, 1},
        {RLIMIT_CPU, 't', CPU_SECONDS, 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        struct rlimit limit;
        if (getrlimit(limits[i].resource, &limit) == 0 && limit.rlim_cur < limits[i].least)
            return error_set(error, ERROR_MACHINE,
                             "`ulimit -%c` is too low: raise it to at least %" G_GUINT64_FORMAT,
                             limits[i].option, limits[i].least / limits[i].unit + 1);
    }
    return true;
}

static bool check_disk(const Needs *needs, GError **error)
{
    const char *folder = g_get_tmp_dir();
    struct statvfs disk;
    if (statvfs(folder, &disk) != 0)
        return error_from_errno(error, "cannot look at %s (set TMPDIR to another)", folder);
    if (disk.f_flag & ST_NOEXEC)
        return error_set(error, ERROR_MACHINE, "%s is mounted noexec: set TMPDIR to another folder",
                         folder);
    /* A file system with no limit reports a total of zero. */
    const bool has_room = (!disk.f_blocks || disk.f_bavail * disk.f_frsize >= needs->disk_bytes) &&
                          (!disk.f_files || disk.f_favail >= FILES);
    return has_room || error_set(error, ERROR_MACHINE,
                                 "%s has no room for %d MiB in %d files: set TMPDIR to another "
                                 "folder",
                                 folder, (int)(needs->disk_bytes >> 20), FILES);
}

static void *wait_for(void *lock)
{
    g_mutex_lock(lock);
    g_mutex_unlock(lock);
    return NULL;
}

/* Limits on tasks count other programs' too, and a container's cannot be read, so we try. */
static bool check_tasks(const Needs *needs, GError **error)
{
    GMutex lock = {0};
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    g_mutex_lock(&lock);
    for (GThread *thread; (int)threads->len < needs->tasks &&
                          (thread = g_thread_try_new("count", wait_for, &lock, NULL));)
        g_ptr_array_add(threads, thread);
    g_mutex_unlock(&lock);
    FOR_EACH (GThread, thread, threads)
        g_thread_join(thread);
    return (int)threads->len == needs->tasks ||
           error_set(error, ERROR_MACHINE,
                     "only %u more processes can start, and %d are needed: raise `ulimit -u` or "
                     "the container's limit",
                     threads->len, needs->tasks);
}

bool shortage_check(const Needs *needs, GError **error)
{
    return check_limits(needs, error) && check_disk(needs, error) && check_tasks(needs, error);
}
