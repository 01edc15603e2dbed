/* pulls.h: a course repository's branches and pull requests, from git alone. */
#pragma once

#include "submission/repo.h"

typedef struct {
    const char *name; /* Interned. */
    git_oid tip;
    bool has_task; /* Set by the caller. */
    int own_commits;
} Branch;

typedef struct {
    int number;
    git_oid head;
} Pull;

typedef struct {
    Repo *repo;
    GPtrArray *branches; /* Branch: the default one first, then as people sort names. */
    GArray *list;        /* Pull, by number. */
    GHashTable *branches_by_commit;
} Pulls;

/* One fetch gets the branches and every pull request, or only those numbered (int). */
Pulls *pulls_open(const char *location, const GArray *only_numbers, GError **error);

/* numbers may be NULL, which holds none. */
bool pulls_is_among(const GArray *numbers, int number);

/* NULL when there is no such branch. */
Branch *pulls_branch(const Pulls *pulls, const char *name);

/* The branches that share the most commits with the pull request, the default branch's aside, those
 * that lack the fewest first; the default branch alone when none shares any. */
GPtrArray *pulls_likely_bases(Pulls *pulls, const Pull *pull, GError **error);

/* The name in the head commit, which anyone can forge; NULL when it cannot be read. Interned. */
const char *pulls_author(const Pulls *pulls, const Pull *pull);

/* A commit's author or committer. The strings are interned, and the address is in lower case. */
typedef struct {
    const char *name, *address;
    bool is_of_head;
} Signer;

/* The Signers of the pull request's commits that no branch has, its head's first; with NULL,
 * those of the branches' commits. There are none when the history cannot be read. */
GPtrArray *pulls_signers(const Pulls *pulls, const Pull *pull);

/* The files that the student started from, or NULL when git cannot tell. */
Tree *pulls_starting_tree(const Pulls *pulls, const Pull *pull, const Branch *base);

void pulls_free(Pulls *pulls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pulls, pulls_free)
