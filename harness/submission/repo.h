/* repo.h: a git repository, local or fetched, that is only read. Use each from one thread at a
 * time. libgit2 starts with the first one, so other sources do not pay for it. */
#pragma once

#include <git2.h>
#include <glib.h>
#include <stdbool.h>

#include "submission/tree.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_repository, git_repository_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_commit, git_commit_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_config, git_config_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_object, git_object_free)

typedef struct {
    const char *name; /* For messages. */
    git_repository *handle;
    char *fetched; /* The folder of a remote one's copy. */
} Repo;

/* Whether the location is a URL, or a folder that is itself a checkout or a bare repository. */
bool repo_is_at(const char *location);

bool repo_is_bare(const char *folder);

/* What to fetch so that the ref (NULL for HEAD) means the same in the copy as on the server. */
GStrv repo_refspecs(const char *ref);

/* Opens a local repository in place, or fetches the NULL-terminated refspecs of a URL. */
Repo *repo_open(const char *location, const char *const *refspecs, GError **error);

/* The URL of the remote "origin", interned; or NULL. */
const char *repo_origin(const Repo *repo);

/* The commit that a ref names (NULL for HEAD). An unknown ref is ERROR_MISSING. */
bool repo_resolve(Repo *repo, const char *ref, git_oid *commit, GError **error);

/* The files of a commit. The tree keeps the repository open. */
Tree *repo_tree(Repo *repo, const git_oid *commit, GError **error);
Tree *repo_tree_at(Repo *repo, const char *ref, GError **error);

/* Why the last libgit2 call on this thread failed. */
const char *repo_last_error(void);

Repo *repo_ref(Repo *repo);
void repo_unref(Repo *repo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repo, repo_unref)

/* For a program that calls libgit2 without opening a Repo. */
void repo_init_library(void);
