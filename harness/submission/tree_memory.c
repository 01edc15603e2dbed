#include "submission/tree.h"

static GBytes *memory_read(void *files, const char *path, size_t max_bytes, GError **error)
{
    GBytes *bytes = g_hash_table_lookup(files, path);
    if (!bytes)
        return tree_refuse_missing(path, error);
    if (g_bytes_get_size(bytes) > max_bytes)
        return tree_refuse_size(path, max_bytes, error);
    return g_bytes_ref(bytes);
}

bool tree_list_keys(void *files, TreeListing *listing, GError **error)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, files);
    for (void *path; g_hash_table_iter_next(&iterator, &path, NULL);)
        if (!tree_listing_add(listing, path, TREE_FILE, error))
            return false;
    return true;
}

Tree *tree_from_memory(GHashTable *files)
{
    static const TreeOperations operations = {memory_read, tree_list_keys,
                                              (GDestroyNotify)g_hash_table_unref};
    return tree_new(&operations, files, NULL);
}
