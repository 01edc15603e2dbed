#include "submission/tree.h"

#include "base/error.h"
#include "base/text.h"
#include "submission/repo.h"

/* A folder's own list of names. */
enum {
    GIT_FOLDER_MAX_BYTES = 16 << 20
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb, git_odb_free)

typedef struct {
    Repo *repo;
    git_oid root;
} GitTree;

/* Asks for the size first, so that a huge object is never inflated. */
static git_object *load(Repo *repo, const git_oid *id, git_object_t type, const char *path,
                        size_t max_bytes, GError **error)
{
    g_autoptr(git_odb) database = NULL;
    git_object *object = NULL;
    git_object_t found_type;
    size_t size = 0;
    const bool has_size = git_repository_odb(&database, repo->handle) == 0 &&
                          git_odb_read_header(&size, &found_type, database, id) == 0;
    if (has_size && size > max_bytes)
        return tree_refuse_size(path, max_bytes, error);
    if (!has_size || git_object_lookup(&object, repo->handle, id, type) != 0)
        error_set(error, ERROR_MACHINE, "cannot read %s from git: %s", path, repo_last_error());
    return object;
}

static git_object *load_folder(Repo *repo, const git_oid *id, const char *path, GError **error)
{
    return load(repo, id, GIT_OBJECT_TREE, *path ? path : ".", GIT_FOLDER_MAX_BYTES, error);
}

static bool is_regular(git_filemode_t mode)
{
    return mode == GIT_FILEMODE_BLOB || mode == GIT_FILEMODE_BLOB_EXECUTABLE;
}

static GBytes *git_read(void *state, const char *path, size_t max_bytes, GError **error)
{
    const GitTree *tree = state;
    git_oid id = tree->root;
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    for (char **part = parts; *part; part++) {
        g_autoptr(git_object) folder = load_folder(tree->repo, &id, path, error);
        if (!folder)
            return NULL;
        const git_tree_entry *entry = git_tree_entry_byname((git_tree *)folder, *part);
        const git_filemode_t mode = entry ? git_tree_entry_filemode(entry) : 0;
        if (mode == GIT_FILEMODE_LINK || mode == GIT_FILEMODE_COMMIT)
            return tree_refuse_link(path, error);
        if (part[1] ? mode != GIT_FILEMODE_TREE : !is_regular(mode))
            return tree_refuse_missing(path, error);
        id = *git_tree_entry_id(entry);
    }
    g_autoptr(git_object) object = load(tree->repo, &id, GIT_OBJECT_BLOB, path, max_bytes, error);
    if (!object)
        return NULL;
    const git_blob *blob = (git_blob *)object;
    /* Through a GString for the trailing NUL that file_read also gives. */
    return g_string_free_to_bytes(
        g_string_new_len(git_blob_rawcontent(blob), git_blob_rawsize(blob)));
}

static bool list_below(Repo *repo, const git_oid *id, const char *prefix, TreeListing *listing,
                       GError **error)
{
    g_autoptr(git_object) folder = load_folder(repo, id, prefix, error);
    if (!folder)
        return false;
    for (size_t i = 0; i < git_tree_entrycount((git_tree *)folder); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex((git_tree *)folder, i);
        const git_filemode_t mode = git_tree_entry_filemode(entry);
        g_autofree char *path = g_build_filename(prefix, git_tree_entry_name(entry), NULL);
        const TreeEntry kind = is_regular(mode)            ? TREE_FILE
                               : mode == GIT_FILEMODE_TREE ? TREE_OTHER
                                                           : TREE_LINK;
        if (!tree_listing_add(listing, path, kind, error))
            return false;
        if (kind == TREE_FILE)
            g_hash_table_insert(listing->content_ids, g_strdup(path),
                                g_strdup(git_oid_tostr_s(git_tree_entry_id(entry))));
        if (mode == GIT_FILEMODE_TREE &&
            !list_below(repo, git_tree_entry_id(entry), path, listing, error))
            return false;
    }
    return true;
}

static bool git_list(void *state, TreeListing *listing, GError **error)
{
    const GitTree *tree = state;
    return list_below(tree->repo, &tree->root, "", listing, error);
}

static void git_free(void *state)
{
    repo_unref(((GitTree *)state)->repo);
    g_free(state);
}

Tree *repo_tree(Repo *repo, const git_oid *commit, GError **error)
{
    static const TreeOperations operations = {git_read, git_list, git_free};
    const char *name = text_intern(git_oid_tostr_s(commit));
    g_autoptr(git_object) object =
        load(repo, commit, GIT_OBJECT_COMMIT, name, GIT_FOLDER_MAX_BYTES, error);
    if (!object)
        return NULL;
    const GitTree tree = {repo_ref(repo), *git_commit_tree_id((git_commit *)object)};
    return tree_new(&operations, g_memdup2(&tree, sizeof tree), name);
}

Tree *repo_tree_at(Repo *repo, const char *ref, GError **error)
{
    git_oid commit;
    return repo_resolve(repo, ref, &commit, error) ? repo_tree(repo, &commit, error) : NULL;
}

Tree *tree_open_git(const char *location, const char *ref, GError **error)
{
    g_auto(GStrv) refspecs = repo_refspecs(ref);
    g_autoptr(Repo) repo = repo_open(location, (const char *const *)refspecs, error);
    return repo ? repo_tree_at(repo, ref, error) : NULL;
}
