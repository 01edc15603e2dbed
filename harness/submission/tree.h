/* tree.h: a student's files, wherever they are kept. Paths are relative and use "/". Only regular
 * files exist here: no link or submodule is followed, and no path leaves the root. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Tree Tree;

/* Nothing is read until it is asked for. A missing folder is ERROR_MISSING. */
Tree *tree_open_folder(const char *path, GError **error);

/* An empty one, for tree_put to fill before it is read. */
Tree *tree_new_in_memory(void);

/* Takes the file's bytes, or else the error that reading it is to give. Returns whether the path is
 * new. */
bool tree_put(Tree *tree, const char *path, GBytes *bytes, GError *refusal);

/* Some of another tree's files, by a table of new path -> path there. Those in the
 * table shared, which may be NULL, can be read but are not listed. It keeps all three alive. */
Tree *tree_view(Tree *whole, GHashTable *paths, GHashTable *shared);

/* A local repository or a URL, at ref (NULL for HEAD). An unknown ref is ERROR_MISSING. */
Tree *tree_open_git(const char *location, const char *ref, GError **error);

/* Fails with ERROR_MISSING when no regular file is there, with ERROR_LIMIT past max_bytes, with
 * ERROR_UNUSABLE when a link is in the way or an archive's copy is damaged, and with ERROR_MACHINE
 * when it cannot be read. */
GBytes *tree_read(Tree *tree, const char *path, size_t max_bytes, GError **error);

/* Every file's path, sorted and owned by the tree. Too many or too deep is ERROR_LIMIT. */
const GPtrArray *tree_paths(Tree *tree, GError **error);

/* The same for links and submodules, or NULL. An archive lists its links as files instead. */
const GPtrArray *tree_links(Tree *tree);

/* Git's id for the file's bytes, which is had without reading them; NULL outside git. */
const char *tree_content_id(Tree *tree, const char *path);

/* The full commit id, interned; or NULL outside git. */
const char *tree_commit(const Tree *tree);

/* Keeps the tree for one more tree_free. */
Tree *tree_ref(Tree *tree);

void tree_free(Tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_free)

/* The rest is for the kinds of tree: what each provides, and the rules that all follow. */

enum {
    TREE_MAX_ENTRIES = 100000, /* Files and folders in one listing. */
    TREE_MAX_DEPTH = 64,
};

typedef enum {
    TREE_FILE,
    TREE_LINK, /* Or a submodule. */
    TREE_OTHER,
} TreeEntry;

typedef struct {
    GPtrArray *paths, *links;
    size_t entries;
    GHashTable *content_ids; /* By path. A kind of tree may leave it empty. */
} TreeListing;

typedef struct {
    /* The path has passed tree_path_is_valid. */
    GBytes *(*read)(void *state, const char *path, size_t max_bytes, GError **error);
    bool (*list)(void *state, TreeListing *listing, GError **error);
    GDestroyNotify free;
} TreeOperations;

/* Takes the state. */
Tree *tree_new(const TreeOperations *operations, void *state, const char *commit);

/* Relative, with no empty, "." or ".." part. */
bool tree_path_is_valid(const char *path);

/* Counts an entry against the limits, and lists it if it is a file or link. */
bool tree_listing_add(TreeListing *listing, const char *path, TreeEntry entry, GError **error);

/* The list operation for a state that is a table keyed by path. */
bool tree_list_keys(void *files, TreeListing *listing, GError **error);

/* These set the error that tree_read promises, and return NULL. */
void *tree_refuse_missing(const char *path, GError **error);
void *tree_refuse_link(const char *path, GError **error);
void *tree_refuse_size(const char *path, size_t max_bytes, GError **error);
