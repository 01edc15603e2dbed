#include "submission/tree.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/language.h"
#include "base/text.h"

struct Tree {
    const TreeOperations *operations;
    void *state;
    const char *commit;
    GPtrArray *paths, *links;
    GHashTable *content_ids;
};

Tree *tree_new(const TreeOperations *operations, void *state, const char *commit)
{
    Tree *tree = g_rc_box_new(Tree);
    *tree = (Tree){.operations = operations, .state = state, .commit = text_intern(commit)};
    return tree;
}

bool tree_path_is_valid(const char *path)
{
    for (const char *part = path;; part++) {
        const size_t length = strcspn(part, "/");
        if (length <= 2 && strspn(part, ".") == length)
            return false;
        part += length;
        if (!*part)
            return true;
    }
}

void *tree_refuse_missing(const char *path, GError **error)
{
    return error_set_null(error, ERROR_MISSING, _("%s is not in the submission"), path);
}

void *tree_refuse_link(const char *path, GError **error)
{
    return error_set_null(error, ERROR_UNUSABLE,
                          _("%s is behind a symbolic link or a submodule, which is never followed"),
                          path);
}

void *tree_refuse_size(const char *path, size_t max_bytes, GError **error)
{
    g_autofree char *limit = g_format_size_full(max_bytes, G_FORMAT_SIZE_IEC_UNITS);
    return error_set_null(error, ERROR_LIMIT, _("%s is larger than the limit of %s"), path, limit);
}

GBytes *tree_read(Tree *tree, const char *path, size_t max_bytes, GError **error)
{
    if (!tree_path_is_valid(path))
        return tree_refuse_missing(path, error);
    return tree->operations->read(tree->state, path, max_bytes, error);
}

bool tree_listing_add(TreeListing *listing, const char *path, TreeEntry entry, GError **error)
{
    int depth = 1;
    for (const char *at = path; *at; at++)
        depth += *at == '/';
    if (depth > TREE_MAX_DEPTH)
        return error_set(error, ERROR_LIMIT, _("folders are nested more than %d deep"),
                         TREE_MAX_DEPTH);
    if (++listing->entries > TREE_MAX_ENTRIES)
        return error_set(error, ERROR_LIMIT, _("there are more than %d files and folders"),
                         TREE_MAX_ENTRIES);
    /* macOS keeps a file's attributes in a twin named ._NAME. */
    const bool is_attributes = g_str_has_prefix(path, "._") || strstr(path, "/._") ||
                               g_str_has_prefix(path, "__MACOSX/") || strstr(path, "/__MACOSX/");
    if (entry != TREE_OTHER && tree_path_is_valid(path) && !is_attributes)
        g_ptr_array_add(entry == TREE_FILE ? listing->paths : listing->links, g_strdup(path));
    return true;
}

const GPtrArray *tree_paths(Tree *tree, GError **error)
{
    if (tree->paths)
        return tree->paths;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) ids = text_table_new(g_free);
    if (!tree->operations->list(tree->state, &(TreeListing){paths, links, 0, ids}, error))
        return NULL;
    tree->content_ids = g_steal_pointer(&ids);
    g_ptr_array_sort(paths, file_compare_names);
    g_ptr_array_sort(links, file_compare_names);
    tree->links = g_steal_pointer(&links);
    return tree->paths = g_steal_pointer(&paths);
}

const GPtrArray *tree_links(Tree *tree)
{
    return tree_paths(tree, NULL) ? tree->links : NULL;
}

const char *tree_content_id(Tree *tree, const char *path)
{
    return tree->commit && tree_paths(tree, NULL) ? g_hash_table_lookup(tree->content_ids, path)
                                                  : NULL;
}

const char *tree_commit(const Tree *tree)
{
    return tree->commit;
}

Tree *tree_ref(Tree *tree)
{
    return g_rc_box_acquire(tree);
}

static void tree_clear(void *data)
{
    Tree *tree = data;
    tree->operations->free(tree->state);
    g_clear_pointer(&tree->paths, g_ptr_array_unref);
    g_clear_pointer(&tree->links, g_ptr_array_unref);
    g_clear_pointer(&tree->content_ids, g_hash_table_unref);
}

void tree_free(Tree *tree)
{
    if (tree)
        g_rc_box_release_full(tree, tree_clear);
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

typedef struct {
    GBytes *bytes;
    GError *refusal; /* Why there are none. */
} MemoryFile;

static void memory_file_free(void *data)
{
    MemoryFile *file = data;
    g_bytes_unref(file->bytes);
    g_clear_error(&file->refusal);
    g_free(file);
}

static GBytes *memory_read(void *files, const char *path, size_t max_bytes, GError **error)
{
    const MemoryFile *file = g_hash_table_lookup(files, path);
    if (!file)
        return tree_refuse_missing(path, error);
    if (file->refusal)
        return error_set_null(error, file->refusal->code, "%s", file->refusal->message);
    if (g_bytes_get_size(file->bytes) > max_bytes)
        return tree_refuse_size(path, max_bytes, error);
    return g_bytes_ref(file->bytes);
}

Tree *tree_new_in_memory(void)
{
    static const TreeOperations operations = {memory_read, tree_list_keys,
                                              (GDestroyNotify)g_hash_table_unref};
    return tree_new(&operations, text_table_new(memory_file_free), NULL);
}

bool tree_put(Tree *tree, const char *path, GBytes *bytes, GError *refusal)
{
    const MemoryFile file = {bytes, refusal};
    return g_hash_table_replace(tree->state, g_strdup(path), g_memdup2(&file, sizeof file));
}
