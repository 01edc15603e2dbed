#include "source/tree_backend.h"

typedef struct {
    Tree *whole;
    GHashTable *paths;
} View;

static GBytes *view_read(void *state, const char *path, size_t max_bytes, GError **error)
{
    const View *view = state;
    const char *real_path = g_hash_table_lookup(view->paths, path);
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
    g_free(view);
}

Tree *tree_view(Tree *whole, GHashTable *paths)
{
    static const TreeOperations operations = {view_read, view_list, view_free};
    const View view = {tree_ref(whole), g_hash_table_ref(paths)};
    return tree_new(&operations, g_memdup2(&view, sizeof view), NULL);
}
