#include "base/cache.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/install.h"
#include "base/list.h"

enum {
    MAX_ENTRY_BYTES = 64 << 20,
    DIGEST_LENGTH = 64,
    DEFAULT_MIB = 1024,
    BLOCK_BYTES = 4096,
};

GChecksum *cache_key_new(void)
{
    GChecksum *key = g_checksum_new(G_CHECKSUM_SHA256);
    cache_key_add_text(key, install_build_id());
    return key;
}

void cache_key_add(GChecksum *key, const void *data, size_t size)
{
    g_checksum_update(key, (const guchar *)&size, sizeof size);
    g_checksum_update(key, data, size);
}

void cache_key_add_text(GChecksum *key, const char *text)
{
    cache_key_add(key, text, text ? strlen(text) : 0);
}

/* The key is part of the digest, so an entry under another's name is damaged too. */
static char *digest(const char *key, const void *data, size_t size)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    cache_key_add_text(checksum, key);
    cache_key_add(checksum, data, size);
    return g_strdup(g_checksum_get_string(checksum));
}

GBytes *cache_get(const char *section, const char *key)
{
    const char *path = file_join(install_cache_path(section), key);
    g_autoptr(GBytes) entry = file_read(path, MAX_ENTRY_BYTES, NULL);
    if (!entry || g_bytes_get_size(entry) <= DIGEST_LENGTH)
        return NULL;
    const char *data = g_bytes_get_data(entry, NULL);
    const size_t size = g_bytes_get_size(entry) - DIGEST_LENGTH;
    g_autofree char *wanted = digest(key, data + DIGEST_LENGTH, size);
    if (memcmp(data, wanted, DIGEST_LENGTH) != 0)
        return NULL;
    utimensat(AT_FDCWD, path, NULL, 0);
    return g_bytes_new_from_bytes(entry, DIGEST_LENGTH, size);
}

cJSON *cache_get_json(const char *section, const char *key)
{
    g_autoptr(GBytes) bytes = cache_get(section, key);
    return bytes ? json_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL) : NULL;
}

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
    g_autoptr(GPtrArray) sections = file_list(install_cache_path(""));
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

/* Counts an entry that has just been written, and removes old ones if the cache is now past
 * CLGRADE_CACHE_MIB. For all processes that share it, the length of one file is its size in blocks,
 * so that a write need not list the cache. Replaced and deleted entries make it too high, until the
 * next listing sets it right. */
static void keep_within_limit(size_t bytes)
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

void cache_put(const char *section, const char *key, const void *data, size_t size)
{
    const char *path = file_join(install_cache_path(section), key);
    g_autofree char *checksum = digest(key, data, size);
    g_autoptr(GString) entry = g_string_append_len(g_string_new(checksum), data, size);
    /* Private, since evidence quotes students' code. */
    if (g_mkdir_with_parents(install_cache_path(section), 0700) == 0 &&
        file_write(path, entry->str, entry->len, NULL))
        keep_within_limit(entry->len);
}

void cache_put_json(const char *section, const char *key, const cJSON *json)
{
    g_autofree char *text = json_print(json, false);
    cache_put(section, key, text, strlen(text));
}
