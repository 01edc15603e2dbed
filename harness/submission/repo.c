#include "submission/repo.h"

#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/language.h"
#include "submission/fetch.h"
#include "submission/url.h"

void repo_init_library(void)
{
    git_libgit2_init();
    /* Under su or setpriv HOME may be another user's, and libgit2 would then open nothing. */
    if (access(g_get_home_dir(), X_OK) != 0) {
        git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, GIT_CONFIG_LEVEL_GLOBAL, "");
        git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, GIT_CONFIG_LEVEL_XDG, "");
    }
}

static void *start_libgit2(void *unused G_GNUC_UNUSED)
{
    repo_init_library();
    /* Ownership guards against hooks and filters, and libgit2 runs neither. */
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    git_libgit2_opts(GIT_OPT_SET_CACHE_MAX_SIZE, (ssize_t)64 << 20);
    return NULL;
}

const char *repo_last_error(void)
{
    const git_error *last = git_error_last();
    return last && last->message ? last->message : "unknown git error";
}

bool repo_is_bare(const char *folder)
{
    return g_file_test(file_join(folder, "HEAD"), G_FILE_TEST_IS_REGULAR) &&
           g_file_test(file_join(folder, "objects"), G_FILE_TEST_IS_DIR);
}

bool repo_is_at(const char *location)
{
    return url_is_url(location) || g_file_test(file_join(location, ".git"), G_FILE_TEST_EXISTS) ||
           repo_is_bare(location);
}

GStrv repo_refspecs(const char *ref)
{
    if (!ref || g_str_equal(ref, "HEAD"))
        return g_strsplit(FETCH_HEAD_REFSPEC, " ", -1);
    /* A commit, or an expression such as main~2, may be on any branch. */
    if (text_has_match(ref, "^[0-9a-fA-F]{4,}$|[^\\w./+\\x80-\\xff-]|\\.\\.|^$"))
        return g_strsplit(FETCH_HEAD_REFSPEC " +refs/heads/*:refs/heads/* +refs/tags/*:refs/tags/* "
                                             "+refs/pull/*/head:refs/pull/*/head",
                          " ", -1);
    g_autoptr(GString) refspecs =
        g_string_new(g_str_has_prefix(ref, "refs/")
                         ? "+*:*"
                         : "+refs/*:refs/* +refs/heads/*:refs/heads/* +refs/tags/*:refs/tags/*");
    g_string_replace(refspecs, "*", ref, 0);
    return g_strsplit(refspecs->str, " ", -1);
}

Repo *repo_open(const char *location, const char *const *refspecs, GError **error)
{
    g_autoptr(Repo) repo = g_rc_box_new0(Repo);
    repo->name = url_without_credentials(location);
    const char *local = g_str_has_prefix(location, "file:")
                            ? text_keep(g_filename_from_uri(location, NULL, NULL))
                            : NULL;
    const char *folder = local ?: location;
    if (url_is_url(folder) &&
        !(folder = repo->fetched = fetch_to_folder(location, refspecs, error)))
        return NULL;
    static GOnce started = G_ONCE_INIT;
    g_once(&started, start_libgit2, NULL);
    const int status =
        git_repository_open_ext(&repo->handle, folder, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL);
    if (status == 0)
        return g_steal_pointer(&repo);
    if (status == GIT_ENOTFOUND)
        error_set(error, ERROR_USAGE, "%s %s", repo->name,
                  g_file_test(folder, G_FILE_TEST_EXISTS) ? "is not a git repository"
                                                          : "does not exist");
    else if (strstr(repo_last_error(), "extensions.refstorage")) /* From git 2.45 on. */
        error_set(error, ERROR_MACHINE,
                  "%s keeps its refs in git's reftable format, which libgit2 cannot read. Run `git "
                  "refs migrate --ref-format=files` in it, or copy it with `git clone "
                  "--ref-format=files`",
                  repo->name);
    else
        error_set(error, ERROR_MACHINE, "cannot open %s: %s", repo->name, repo_last_error());
    return NULL;
}

const char *repo_origin(const Repo *repo)
{
    g_autoptr(git_config) config = NULL;
    const char *url = NULL;
    if (git_repository_config_snapshot(&config, repo->handle) == 0)
        git_config_get_string(&url, config, "remote.origin.url");
    return text_intern_path(url);
}

static bool has_references(Repo *repo)
{
    git_strarray names = {0};
    const bool has_none = git_reference_list(&names, repo->handle) == 0 && names.count == 0;
    git_strarray_dispose(&names);
    return !has_none;
}

bool repo_resolve(Repo *repo, const char *ref, git_oid *commit, GError **error)
{
    const char *name = ref ? ref : "HEAD";
    g_autoptr(git_object) named = NULL;
    g_autoptr(git_object) peeled = NULL;
    int status = git_revparse_single(&named, repo->handle, name);
    if (status == GIT_ENOTFOUND && ref) {
        /* As with git checkout, a clone's remote branches go by their short names. */
        g_autofree char *remote = g_strconcat("refs/remotes/origin/", ref, NULL);
        status = git_revparse_single(&named, repo->handle, remote);
    }
    if (status == 0)
        status = git_object_peel(&peeled, named, GIT_OBJECT_COMMIT);
    if (status == 0) {
        *commit = *git_object_id(peeled);
        return true;
    }
    if (status == GIT_EAMBIGUOUS)
        return error_set(error, ERROR_USAGE, "%s has several objects that begin with %s",
                         repo->name, name);
    if (status == GIT_ENOTFOUND && !ref)
        return has_references(repo)
                   ? error_set(error, ERROR_USAGE, _("%s has branches, but none is its default"),
                               repo->name)
                   : error_set(error, ERROR_MISSING, _("%s has no commits"), repo->name);
    if (status == GIT_ENOTFOUND || status == GIT_EINVALIDSPEC || status == GIT_EPEEL)
        return error_set(error, ERROR_MISSING, "%s has no branch, tag or commit \"%s\"", repo->name,
                         name);
    return error_set(error, ERROR_MACHINE, "cannot read %s: %s", repo->name, repo_last_error());
}

Repo *repo_ref(Repo *repo)
{
    return g_rc_box_acquire(repo);
}

static void repo_clear(void *data)
{
    Repo *repo = data;
    git_repository_free(repo->handle);
    if (repo->fetched)
        file_remove_tree(repo->fetched);
    g_free(repo->fetched);
}

void repo_unref(Repo *repo)
{
    g_rc_box_release_full(repo, repo_clear);
}
