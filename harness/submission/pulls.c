#include "submission/pulls.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "submission/fetch.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference, git_reference_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference_iterator, git_reference_iterator_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_revwalk, git_revwalk_free)

enum {
    MAX_NAME_BYTES = 200
};

Branch *pulls_branch(const Pulls *pulls, const char *name)
{
    FOR_EACH (Branch, branch, pulls->branches)
        if (g_strcmp0(branch->name, name) == 0)
            return branch;
    return NULL;
}

/* In a clone, the server's branch wins over a local one that may be behind. */
static void add_branch(Pulls *pulls, const char *name, const git_oid *tip, bool is_remote)
{
    Branch *branch = pulls_branch(pulls, name);
    if (branch && !is_remote)
        return;
    if (!branch) {
        branch = g_new0(Branch, 1);
        branch->name = text_intern_path(name);
        g_ptr_array_add(pulls->branches, branch);
    }
    branch->tip = *tip;
}

bool pulls_is_among(const GArray *numbers, int number)
{
    FOR_VALUES (const int, each, numbers)
        if (*each == number)
            return true;
    return false;
}

static void add_reference(Pulls *pulls, const git_reference *reference, const GArray *only_numbers)
{
    const char *name = git_reference_name(reference);
    const git_oid *target = git_reference_target(reference);
    if (!target || g_str_equal(name, FETCH_HEAD_REF))
        return;
    if (text_has_match(name, "^refs/pull/[1-9]\\d{0,8}/head$")) {
        const Pull pull = {(int)strtol(strpbrk(name, "123456789"), NULL, 10), *target};
        if (!only_numbers || pulls_is_among(only_numbers, pull.number))
            g_array_append_val(pulls->list, pull);
    } else if (g_str_has_prefix(name, "refs/heads/")) {
        add_branch(pulls, name + strlen("refs/heads/"), target, false);
    } else if (g_str_has_prefix(name, "refs/remotes/origin/")) {
        add_branch(pulls, name + strlen("refs/remotes/origin/"), target, true);
    }
}

static bool read_references(Pulls *pulls, const GArray *only_numbers, GError **error)
{
    g_autoptr(git_reference_iterator) iterator = NULL;
    int status = git_reference_iterator_new(&iterator, pulls->repo->handle);
    while (status == 0) {
        g_autoptr(git_reference) reference = NULL;
        status = git_reference_next(&reference, iterator);
        if (status == 0)
            add_reference(pulls, reference, only_numbers);
    }
    return status == GIT_ITEROVER ||
           error_set(error, ERROR_MACHINE, "cannot list the refs: %s", repo_last_error());
}

static int compare_pulls(const void *left, const void *right)
{
    return ((const Pull *)left)->number - ((const Pull *)right)->number;
}

static int compare_branches(const void *left, const void *right)
{
    return strverscmp((*(Branch *const *)left)->name, (*(Branch *const *)right)->name);
}

/* A clone's HEAD is only what is checked out, so the usual names come before it. */
static Branch *default_branch(const Pulls *pulls)
{
    Branch *usual = pulls_branch(pulls, "main") ?: pulls_branch(pulls, "master");
    if (usual)
        return usual;
    git_oid head;
    if (repo_resolve(pulls->repo, "origin/HEAD", &head, NULL) ||
        repo_resolve(pulls->repo, NULL, &head, NULL))
        FOR_EACH (Branch, branch, pulls->branches)
            if (git_oid_equal(&branch->tip, &head))
                return branch;
    return pulls->branches->len ? pulls->branches->pdata[0] : NULL;
}

Pulls *pulls_open(const char *location, const GArray *only_numbers, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, FETCH_HEAD_REFSPEC, "+refs/heads/*:refs/heads/*",
                            only_numbers ? NULL : "+refs/pull/*/head:refs/pull/*/head", NULL);
    FOR_VALUES (const int, number, only_numbers)
        g_strv_builder_add(builder,
                           text_intern_printf("+refs/pull/%1$d/head:refs/pull/%1$d/head", *number));
    g_auto(GStrv) refspecs = g_strv_builder_end(builder);
    g_autoptr(Pulls) pulls = g_new0(Pulls, 1);
    pulls->branches = g_ptr_array_new_with_free_func(g_free);
    pulls->list = g_array_new(false, false, sizeof(Pull));
    pulls->repo = repo_open(location, (const char *const *)refspecs, error);
    if (!pulls->repo || !read_references(pulls, only_numbers, error))
        return NULL;
    g_array_sort(pulls->list, compare_pulls);
    g_ptr_array_sort(pulls->branches, compare_branches);
    guint position;
    if (g_ptr_array_find(pulls->branches, default_branch(pulls), &position))
        g_ptr_array_insert(pulls->branches, 0, g_ptr_array_steal_index(pulls->branches, position));
    return g_steal_pointer(&pulls);
}

/* The commits from the tip down that are not on the default branch, as an array of git_oid. */
static GArray *own_commits(const Pulls *pulls, const git_oid *tip, GError **error)
{
    g_autoptr(GArray) commits = g_array_new(false, false, sizeof(git_oid));
    g_autoptr(git_revwalk) walk = NULL;
    int status = git_revwalk_new(&walk, pulls->repo->handle);
    if (status == 0)
        status = git_revwalk_push(walk, tip);
    if (status == 0)
        status = git_revwalk_hide(walk, &((Branch *)pulls->branches->pdata[0])->tip);
    for (git_oid commit; status == 0 && (status = git_revwalk_next(&commit, walk)) == 0;)
        g_array_append_val(commits, commit);
    if (status == GIT_ITEROVER)
        return g_steal_pointer(&commits);
    return error_set_null(error, ERROR_MACHINE, "cannot read the history: %s", repo_last_error());
}

static bool index_branches(Pulls *pulls, GError **error)
{
    g_autoptr(GHashTable) index = text_table_new((GDestroyNotify)g_array_unref);
    for (guint b = 1; b < pulls->branches->len; b++) {
        Branch *branch = pulls->branches->pdata[b];
        g_autoptr(GArray) commits = own_commits(pulls, &branch->tip, error);
        if (!commits)
            return false;
        branch->own_commits = commits->len;
        FOR_VALUES (const git_oid, id, commits) {
            const char *commit = git_oid_tostr_s(id);
            if (!g_hash_table_contains(index, commit))
                g_hash_table_insert(index, g_strdup(commit), g_array_new(false, false, sizeof b));
            g_array_append_val(g_hash_table_lookup(index, commit), b);
        }
    }
    pulls->branches_by_commit = g_steal_pointer(&index);
    return true;
}

static int compare_lengths(const void *left, const void *right)
{
    return (*(Branch *const *)left)->own_commits - (*(Branch *const *)right)->own_commits;
}

/* Students who may push to the course repository open pull requests from its branches. */
static bool is_own_branch(const Branch *branch, const Pull *pull)
{
    return !branch->has_task && git_oid_equal(&branch->tip, &pull->head);
}

GPtrArray *pulls_likely_bases(Pulls *pulls, const Pull *pull, GError **error)
{
    if (!pulls->branches_by_commit && !index_branches(pulls, error))
        return NULL;
    g_autoptr(GArray) commits = own_commits(pulls, &pull->head, error);
    if (!commits)
        return NULL;
    g_autofree int *shared = g_new0(int, pulls->branches->len);
    FOR_VALUES (const git_oid, id, commits) {
        const GArray *holders = g_hash_table_lookup(pulls->branches_by_commit, git_oid_tostr_s(id));
        FOR_VALUES (const guint, holder, holders)
            shared[*holder]++;
    }
    Branch **branches = (Branch **)pulls->branches->pdata;
    GPtrArray *bases = g_ptr_array_new();
    g_ptr_array_add(bases, branches[0]);
    int most = 0;
    for (guint b = 1; b < pulls->branches->len; b++) {
        if (is_own_branch(branches[b], pull) || shared[b] < MAX(most, 1))
            continue;
        if (shared[b] > most)
            g_ptr_array_set_size(bases, 0);
        most = shared[b];
        g_ptr_array_add(bases, branches[b]);
    }
    g_ptr_array_sort(bases, compare_lengths);
    return bases;
}

static const char *short_name(const char *name)
{
    return text_keep(text_shorten(name, MAX_NAME_BYTES));
}

const char *pulls_author(const Pulls *pulls, const Pull *pull)
{
    g_autoptr(git_commit) commit = NULL;
    if (git_commit_lookup(&commit, pulls->repo->handle, &pull->head) != 0)
        return NULL;
    return short_name(git_commit_author(commit)->name);
}

static bool add_signers(GPtrArray *signers, const Pulls *pulls, const git_oid *id)
{
    g_autoptr(git_commit) commit = NULL;
    if (git_commit_lookup(&commit, pulls->repo->handle, id) != 0)
        return false;
    const bool is_of_head = signers->len == 0;
    const git_signature *both[] = {git_commit_author(commit), git_commit_committer(commit)};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        const char *address = text_keep(g_ascii_strdown(short_name(both[i]->email), -1));
        const Signer signer = {short_name(both[i]->name), address, is_of_head};
        g_ptr_array_add(signers, g_memdup2(&signer, sizeof signer));
    }
    return true;
}

GPtrArray *pulls_signers(const Pulls *pulls, const Pull *pull)
{
    GPtrArray *signers = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(git_revwalk) walk = NULL;
    int status = git_revwalk_new(&walk, pulls->repo->handle);
    if (status == 0 && pull)
        status =
            git_revwalk_sorting(walk, GIT_SORT_TOPOLOGICAL) ?: git_revwalk_push(walk, &pull->head);
    FOR_EACH (const Branch, branch, pulls->branches)
        if (status == 0 && !(pull && is_own_branch(branch, pull)))
            status =
                pull ? git_revwalk_hide(walk, &branch->tip) : git_revwalk_push(walk, &branch->tip);
    for (git_oid id; status == 0 && (status = git_revwalk_next(&id, walk)) == 0;)
        status = add_signers(signers, pulls, &id) ? 0 : GIT_ERROR;
    if (status != GIT_ITEROVER)
        g_ptr_array_set_size(signers, 0);
    return signers;
}

Tree *pulls_starting_tree(const Pulls *pulls, const Pull *pull, const Branch *base)
{
    git_oid start;
    /* A merged pull request is its own merge base. */
    if (git_merge_base(&start, pulls->repo->handle, &pull->head, &base->tip) != 0 ||
        git_oid_equal(&start, &pull->head))
        return NULL;
    return repo_tree(pulls->repo, &start, NULL);
}

void pulls_free(Pulls *pulls)
{
    g_clear_pointer(&pulls->branches_by_commit, g_hash_table_unref);
    g_array_unref(pulls->list);
    g_ptr_array_unref(pulls->branches);
    g_clear_pointer(&pulls->repo, repo_unref);
    g_free(pulls);
}
