/* The length of one file is the cache's size in blocks, so that a write need not list the cache.
 * Replaced and deleted entries make it too high, until the next listing sets it right. */
#include "base/cache_limit.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/install.h"
#include "base/list.h"

enum {
    DEFAULT_MIB = 1024,
    BLOCK_BYTES = 4096,
};

typedef struct {
    char *path;
    gint64 used_at, blocks;
} Entry;

static gint64 blocks_of(size_t bytes)
{
    return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES;
}

static gint64 limit_blocks(void)
{
    guint64 mebibytes = DEFAULT_MIB;
    const char *text = g_getenv("CLGRADE_CACHE_MIB");
    static gint has_warned;
    if (text && *text && !g_ascii_string_to_unsigned(text, 10, 1, 1 << 24, &mebibytes, NULL) &&
        g_atomic_int_compare_and_exchange(&has_warned, 0, 1))
        g_printerr("clgrade: CLGRADE_CACHE_MIB is not a whole number from 1, so %d is used\n",
                   DEFAULT_MIB);
    return blocks_of(mebibytes << 20);
}

static void list_section(GArray *entries, const char *section)
{
    const char *folder = install_cache_path(section);
    g_autoptr(GPtrArray) names = file_list(folder);
    FOR_EACH (const char, name, names) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        const Entry entry = {g_steal_pointer(&path),
                             status.st_mtim.tv_sec * (gint64)1e9 + status.st_mtim.tv_nsec,
                             blocks_of(status.st_size)};
        g_array_append_val(entries, entry);
    }
}

static int compare_newest_first(gconstpointer a, gconstpointer b)
{
    const gint64 difference = ((const Entry *)b)->used_at - ((const Entry *)a)->used_at;
    return (difference > 0) - (difference < 0);
}

/* Keeps the newest entries that fit, and gives their size. */
static gint64 trim(gint64 room)
{
    const char *root = install_cache_path("");
    g_autoptr(GPtrArray) sections = file_list(root);
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));
    /* GitHub's folders hold a few bytes of state for each account, not entries. */
    for (guint i = 0; i < sections->len; i++)
        if (!g_str_has_prefix(sections->pdata[i], "github-"))
            list_section(entries, sections->pdata[i]);
    g_array_sort(entries, compare_newest_first);
    gint64 kept = 0;
    FOR_VALUES (const Entry, entry, entries) {
        if (kept + entry->blocks <= room || unlink(entry->path) != 0)
            kept += entry->blocks;
        g_free(entry->path);
    }
    return kept;
}

void cache_limit_add(size_t bytes)
{
    const char *path = install_cache_path("size");
    g_auto(Descriptor) file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    /* Some network file systems have no locks, and there the count is only a little low. */
    TEMP_FAILURE_RETRY(flock(file, LOCK_EX));
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0)
        return;
    const gint64 limit = limit_blocks();
    gint64 blocks = status.st_size + blocks_of(bytes);
    /* The room that is left spares the next writes a listing. */
    if (status.st_size == 0 || blocks > limit)
        blocks = trim(limit / 4 * 3);
    if (ftruncate(file, blocks) != 0)
        unlink(path);
    /* A child between fork and exec would hold the lock after we close the file. */
    flock(file, LOCK_UN);
}
