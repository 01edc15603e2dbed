#include "tests/support/support.h"

#include "base/error.h"
#include "submission/project.h"
#include "submission/tree.h"
#include "submission/url.h"

#define GIT "git -c user.name=t -c user.email=t@example.org"

/* libgit2 1.5 leaks this for each extension in a repository's configuration. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libpcre2-8.so";
}

static void shell(const char *folder, const char *script)
{
    g_autoptr(Run) run = run_shell(folder, "set -e; %s", script);
    if (run->status != 0)
        fail_msg("%s", run->err);
}

static Folder *checkout_new(void)
{
    Folder *folder = folder_new();
    shell(folder, "git init -q -b main; mkdir src; echo one >src/a.cl; echo outside >secret;"
                  "ln -s a.cl src/link.cl; ln -s nowhere dangling.cl; ln -s src linked;"
                  "head -c 2000000 /dev/zero >huge; git add .;" GIT " commit -qm one");
    return folder;
}

static void assert_text(Tree *tree, const char *path, const char *want)
{
    assert_non_null(tree);
    g_autoptr(GBytes) bytes = tree_read(tree, path, 100, NULL);
    assert_non_null(bytes);
    assert_string_equal(g_bytes_get_data(bytes, NULL), want);
}

static void assert_only_regular_files_exist(Tree *tree)
{
    static const struct {
        const char *path, *message;
        ErrorCode code;
    } cases[] = {
        {"src/link.cl", "symbolic link", ERROR_UNUSABLE},
        {"dangling.cl", "symbolic link", ERROR_UNUSABLE},
        {"linked/a.cl", "symbolic link", ERROR_UNUSABLE},
        {"src/../secret", "not in the submission", ERROR_MISSING},
        {"/secret", "not in the submission", ERROR_MISSING},
        {"src/a.cl/b", "not in the submission", ERROR_MISSING},
        {"src", "not in the submission", ERROR_MISSING},
        {"pipe", "not in the submission", ERROR_MISSING},
        {"", "not in the submission", ERROR_MISSING},
        {"huge", "larger than", ERROR_LIMIT},
    };
    assert_text(tree, "src/a.cl", "one\n");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(tree_read(tree, cases[i].path, 1 << 20, &error));
        assert_contains(error->message, cases[i].message);
        assert_true(error_is(error, cases[i].code));
    }
    const GPtrArray *paths = tree_paths(tree, NULL);
    assert_int_equal(paths->len, 3);
    assert_string_equal(paths->pdata[2], "src/a.cl");
    assert_int_equal(tree_links(tree)->len, 3);
}

static Submission *program_at(const char *folder, const char *ref)
{
    g_autoptr(Tree) tree = tree_open_git(folder, ref, NULL);
    Submission *submission = submission_new(ref);
    submission_add_project(submission, tree);
    return submission;
}

TEST(test_programs_in_git_share_their_unchanged_files)
{
    g_autoptr(Folder) folder = folder_new();
    shell(folder, "git init -q -b main; echo library >a.h; echo one >main.cpp; git add .;"
                  "save() { " GIT " commit -q --allow-empty -am $1; git branch $1; };"
                  "save first; save same; echo two >main.cpp; save edited;"
                  "git mv a.h b.h; save renamed");
    g_autoptr(Submission) first = program_at(folder, "first"), same = program_at(folder, "same");
    g_autoptr(Submission) edited = program_at(folder, "edited");
    g_autoptr(Submission) renamed = program_at(folder, "renamed");
    assert_string_equal(first->sha256, same->sha256);
    assert_string_not_equal(first->sha256, edited->sha256);
    assert_string_not_equal(edited->sha256, renamed->sha256);
    assert_ptr_equal(first->project->pdata[0], edited->project->pdata[0]);
    const SourceFile *changed = edited->project->pdata[1], *moved = renamed->project->pdata[0];
    assert_string_equal(g_bytes_get_data(changed->bytes, NULL), "two\n");
    assert_string_equal(moved->path, "b.h");
}

TEST(test_folder_and_git_hold_only_regular_files)
{
    g_autoptr(Folder) folder = checkout_new();
    shell(folder, "mkfifo pipe");
    g_autoptr(Tree) on_disk = tree_open_folder(folder, NULL);
    g_autoptr(Tree) in_git = tree_open_git(folder, NULL, NULL);
    assert_only_regular_files_exist(on_disk);
    assert_only_regular_files_exist(in_git);
    assert_null(tree_commit(on_disk));
    assert_int_equal(strlen(tree_commit(in_git)), 40);
}

TEST(test_every_kind_of_ref_resolves_in_a_repository_of_another_user)
{
    g_autoptr(Folder) folder = checkout_new();
    g_autoptr(Tree) first = tree_open_git(folder, NULL, NULL);
    shell(folder, "git branch old;" GIT " tag -am tag v1; git update-ref refs/pull/7/head HEAD;"
                  "git update-ref refs/remotes/origin/theirs HEAD; echo two >src/a.cl;" GIT
                  " commit -qam two; echo uncommitted >src/a.cl; chown -R 4321 . || true");
    g_autofree char *abbreviated = g_strndup(tree_commit(first), 8);
    const char *refs[] = {"old", "v1", "refs/pull/7/head", "theirs", abbreviated};
    for (size_t i = 0; i < G_N_ELEMENTS(refs); i++) {
        g_autoptr(Tree) tree = tree_open_git(folder, refs[i], NULL);
        assert_text(tree, "src/a.cl", "one\n");
        assert_string_equal(tree_commit(tree), tree_commit(first));
    }
    g_autofree char *url = g_filename_to_uri(folder, NULL, NULL);
    g_autoptr(Tree) head = tree_open_git(url, NULL, NULL);
    assert_text(head, "src/a.cl", "two\n");

    g_autoptr(GError) error = NULL;
    assert_null(tree_open_git(folder, "refs/pull/8/head", &error));
    assert_true(error_is(error, ERROR_MISSING));
}

TEST(test_a_reftable_repository_is_refused_with_the_cure)
{
    g_autoptr(Folder) folder = checkout_new();
    shell(folder, "git config core.repositoryformatversion 1;"
                  "git config -f .git/config extensions.refStorage reftable");
    g_autoptr(GError) error = NULL;
    assert_null(tree_open_git(folder, NULL, &error));
    assert_contains(error->message, "git refs migrate --ref-format=files");
}

TEST(test_deep_and_exploding_trees_are_refused_but_their_kernel_is_read)
{
    g_autoptr(Folder) folder = checkout_new();
    shell(folder,
          "path=$(printf 'd/%.0s' {1..100}); mkdir -p $path; echo x >$path/x; git add .;" GIT
          " commit -qm deep; tree=$(git rev-parse HEAD:src);"
          "for level in {1..9}; do tree=$(for name in src {1..9}; do"
          "  printf '040000 tree %s\\t%s\\n' $tree $name; done | git mktree); done;"
          "git branch bomb $(" GIT " commit-tree -m bomb $tree)");
    Tree *trees[] = {tree_open_folder(folder, NULL), tree_open_git(folder, NULL, NULL),
                     tree_open_git(folder, "bomb", NULL)};
    assert_text(trees[1], "src/a.cl", "one\n");
    for (size_t i = 0; i < G_N_ELEMENTS(trees); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(tree_paths(trees[i], &error));
        assert_true(error_is(error, ERROR_LIMIT));
        tree_free(trees[i]);
    }
}

TEST(test_the_token_belongs_to_one_server)
{
    static const struct {
        const char *api, *url, *repository;
        bool gets_token;
    } cases[] = {
        {"", "https://github.com/o/n.git", "o/n", true},
        {"", "https://GitHub.com:443/o/n/", "o/n", true},
        {"", "http://github.com/o/n", NULL, false},
        {"", "https://github.com:8443/o/n", NULL, false},
        {"", "https://github.com.example.org/o/n", NULL, false},
        {"", "https://github.com@example.org/o/n", NULL, false},
        {"", "git@github.com:o/n.git", "o/n", false},
        {"https://api.github.com", "https://github.com/o/n", "o/n", true},
        {"https://git.example.org/api/v3", "https://git.example.org/o/n", "o/n", true},
        {"https://git.example.org/api/v3", "https://github.com/o/n", NULL, false},
    };
    g_unsetenv("GITHUB_SERVER_URL");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_setenv("GITHUB_API_URL", cases[i].api, true);
        const char *repository = url_github_repository(cases[i].url);
        if (url_is_on_github(cases[i].url) != cases[i].gets_token ||
            g_strcmp0(repository, cases[i].repository) != 0)
            fail_msg("%s", cases[i].url);
    }
}

TEST(test_credentials_are_left_out_of_a_url)
{
    const char *text = url_without_credentials("bad URL 'https://me:p/s@s@example.org/n'");
    assert_string_equal(text, "bad URL 'https://example.org/n'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_folder_and_git_hold_only_regular_files),
        cmocka_unit_test(test_programs_in_git_share_their_unchanged_files),
        cmocka_unit_test(test_every_kind_of_ref_resolves_in_a_repository_of_another_user),
        cmocka_unit_test(test_a_reftable_repository_is_refused_with_the_cure),
        cmocka_unit_test(test_deep_and_exploding_trees_are_refused_but_their_kernel_is_read),
        cmocka_unit_test(test_the_token_belongs_to_one_server),
        cmocka_unit_test(test_credentials_are_left_out_of_a_url),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
