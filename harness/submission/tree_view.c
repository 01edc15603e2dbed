#include "submission/tree.h"

typedef struct {
    Tree *whole;
    GHashTable *paths, *shared;
} View;

static GBytes *view_read(void *state, const char *path, size_t max_bytes, GError **error)
{
    const View *view = state;
    const char *real_path = g_hash_table_lookup(view->paths, path);
    if (!real_path && view->shared)
        real_path = g_hash_table_lookup(view->shared, path);
    return real_path ? tree_read(view->whole, real_path, max_bytes, error)
                     : tree_refuse_missing(path, error);
}

static bool view_list(void *state, TreeListing *listing, GError **error)
{
    return tree_list_keys(((View *)state)->paths, listing, error);
}

static void view_free(void *state)
{
    View *view = state;
    tree_free(view->whole);
    g_hash_table_unref(view->paths);
    g_clear_pointer(&view->shared, g_hash_table_unref);
    g_free(view);
}

Tree *tree_view(Tree *whole, GHashTable *paths, GHashTable *shared)
{
    static const TreeOperations operations = {view_read, view_list, view_free};
    const View view = {tree_ref(whole), g_hash_table_ref(paths),
                       shared ? g_hash_table_ref(shared) : NULL};
    return tree_new(&operations, g_memdup2(&view, sizeof view), NULL);
}
