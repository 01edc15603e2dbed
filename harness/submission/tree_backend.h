/* tree_backend.h: what a kind of tree provides, and the rules that all kinds share. */
#pragma once

#include <stdbool.h>

#include "submission/tree.h"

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
