#include "record/kept_builds.h"

#include "base/list.h"
#include "record/snapshot.h"

enum {
    MAX_BYTES = 1 << 30,
    /* Kept whatever their size: a class's build, and a submission's. */
    MIN_BUILDS = 2,
};

typedef struct {
    char *key;
    GPtrArray *snapshot;
    size_t bytes;
} Build;

static GMutex lock;
static GQueue builds; /* The last used comes first. */
static size_t total_bytes;

static int compare_key(gconstpointer build, gconstpointer key)
{
    return g_strcmp0(((const Build *)build)->key, key);
}

static void drop(GList *link)
{
    Build *build = link->data;
    total_bytes -= build->bytes;
    g_queue_delete_link(&builds, link);
    g_ptr_array_unref(build->snapshot);
    g_free(build->key);
    g_free(build);
}

GPtrArray *kept_builds_find(const char *key)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    GList *link = g_queue_find_custom(&builds, key, compare_key);
    if (!link)
        return NULL;
    g_queue_unlink(&builds, link);
    g_queue_push_head_link(&builds, link);
    return g_ptr_array_ref(((Build *)link->data)->snapshot);
}

static size_t own_bytes(const GPtrArray *snapshot, const GPtrArray *base)
{
    g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
    FOR_EACH (const SnapshotFile, file, base)
        g_hash_table_add(shared, file->bytes);
    size_t bytes = 0;
    FOR_EACH (const SnapshotFile, file, snapshot)
        if (file->bytes && !g_hash_table_contains(shared, file->bytes))
            bytes += g_bytes_get_size(file->bytes);
    return bytes;
}

void kept_builds_add(const char *key, GPtrArray *snapshot, const GPtrArray *base)
{
    const Build build = {g_strdup(key), g_ptr_array_ref(snapshot), own_bytes(snapshot, base)};
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    GList *former = g_queue_find_custom(&builds, key, compare_key);
    if (former)
        drop(former);
    g_queue_push_head(&builds, g_memdup2(&build, sizeof build));
    total_bytes += build.bytes;
    while (total_bytes > MAX_BYTES && builds.length > MIN_BUILDS)
        drop(builds.tail);
}
