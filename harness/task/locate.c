#include "task/locate.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "submission/archive.h"
#include "submission/copy_name.h"
#include "submission/repo.h"
#include "submission/url.h"
#include "task/answer.h"
#include "task/interface.h"
#include "task/starter.h"
#include "task/task_submission.h"

const char *locate_checkout(void)
{
    const char *current = text_keep(g_get_current_dir());
    /* A home folder kept in git is nobody's submission. */
    for (const char *folder = current;
         !g_str_equal(folder, "/") && !g_str_equal(folder, g_get_home_dir());
         folder = file_folder(folder))
        if (g_file_test(file_join(folder, ".git"), G_FILE_TEST_EXISTS))
            return folder;
    return current;
}

static char *make_id(const Location *location, bool is_file)
{
    g_auto(GStrv) ref = text_match(location->ref ?: "", "^(?:refs/)?pull/(\\d+)/head$");
    if (ref)
        return g_strconcat("pr-", ref[1], NULL);
    const char *path = url_is_url(location->path) ? url_without_credentials(location->path)
                                                  : file_absolute(location->path, NULL);
    char *name = g_path_get_basename(path), *extension = strrchr(name, '.');
    if (extension && extension > name && (is_file || g_str_equal(extension, ".git")))
        *extension = '\0';
    return name;
}

static Submission *gather(const char *id, const Location *location, Tree *tree, const Task *task)
{
    g_auto(GStrv) in_its_language =
        !tree && path_is_cuda(location->path) ? paths_in_cuda(task->paths) : g_strdupv(task->paths);
    const char *const *paths = (const char *const *)in_its_language;
    /* One of several kernel files cannot be graded without the others. */
    const char *top = !tree && paths[1] ? submission_repository_of(location->path, paths) : NULL;
    g_autoptr(Tree) around = top ? tree_open_folder(top, NULL) : NULL;
    tree = tree ?: around;
    return tree ? answer_find(id,
                              &(AnswerSearch){.task = task, .paths = in_its_language, .tree = tree})
                : submission_from_file(id, location->path, paths);
}

/* Later tasks' branches ship earlier tasks' starters, so work counts for more than a starter. */
typedef enum {
    AFFINITY_NONE,
    AFFINITY_STARTER,
    AFFINITY_KERNEL, /* Work that defines the task's kernel, in CUDA or under another name. */
    AFFINITY_FILE,
} Affinity;

static Affinity affinity(const Task *task, const Location *location, Tree *tree, Affinity to_beat)
{
    g_autoptr(Submission) named =
        tree ? task_submission(task, "", tree, task->paths) : gather("", location, NULL, task);
    bool is_named = tree && named->state != SUBMISSION_MISSING;
    for (char **path = task->paths; !tree && *path; path++)
        is_named |= copy_name_is_kernels(location->path, *path);
    if (is_named && (named->state != SUBMISSION_READY || !starter_is_untouched(task, named)))
        return AFFINITY_FILE;
    if (to_beat == AFFINITY_FILE)
        return AFFINITY_NONE;
    g_autoptr(Submission) answer = gather("", location, tree, task);
    g_autoptr(GArray) wanted = interface_kernels(task);
    g_autoptr(GArray) found = kernels_of_units(answer->units);
    const SourceFile *first = answer->files->len ? answer->files->pdata[0] : NULL;
    const bool is_named_in_cuda =
        first && path_is_cuda(first->path) && copy_name_is_kernels(first->path, task->paths[0]);
    if (!is_named_in_cuda && !kernels_share_a_name(wanted, found))
        return is_named ? AFFINITY_STARTER : AFFINITY_NONE;
    return starter_is_untouched(task, answer) ? AFFINITY_STARTER : AFFINITY_KERNEL;
}

static Task *guess_task(const Location *location, Tree *tree, GError **error)
{
    g_autoptr(GPtrArray) names = task_list();
    g_autoptr(GString) tied = g_string_new(NULL);
    g_autoptr(Task) best = NULL;
    Affinity best_affinity = AFFINITY_STARTER;
    FOR_EACH (const char, name, names) {
        g_autoptr(Task) task = task_load(name, error);
        if (!task)
            return NULL;
        /* It shares its kernel's path with the plain task, and has to be asked for. */
        if (task->host)
            continue;
        const Affinity task_affinity = affinity(task, location, tree, best_affinity);
        if (task_affinity < best_affinity)
            continue;
        if (task_affinity > best_affinity || !best) {
            g_clear_pointer(&best, task_free);
            best = g_steal_pointer(&task);
            best_affinity = task_affinity;
            g_string_assign(tied, best->name);
        } else {
            g_string_append_printf(tied, ", %s", task->name);
        }
    }
    if (best && g_str_equal(tied->str, best->name))
        return g_steal_pointer(&best);
    const char *shown = url_without_credentials(location->path);
    if (best)
        return error_set_null(error, ERROR_USAGE, "%s fits several tasks (%s): choose with --task",
                              shown, tied->str);
    return error_set_null(
        error, ERROR_USAGE,
        "cannot tell which task %s is for: add --task NAME (see clgrade task list)", shown);
}

/* As a folder that holds only the archive, which is how a batch sees a student's. */
static Tree *open_as_folder(const char *archive, GError **error)
{
    GBytes *bytes = file_read(archive, ARCHIVE_MAX_INNER_BYTES, error);
    if (!bytes)
        return NULL;
    Tree *tree = tree_new_in_memory();
    tree_put(tree, file_base_name(archive), bytes, NULL);
    return tree;
}

Submission *locate_submission(const Location *location, Task **task, GError **error)
{
    const char *path = location->path;
    const bool is_git = url_is_url(path) || location->ref || repo_is_bare(path);
    const bool is_file = !is_git && !g_file_test(path, G_FILE_TEST_IS_DIR);
    if (is_file && !g_file_test(path, G_FILE_TEST_EXISTS))
        return error_set_null(error, ERROR_USAGE, "%s does not exist", path);
    const bool is_archive = is_file && archive_has_suffix(path);
    if (is_file && !is_archive && *task && (*task)->host)
        return error_set_null(error, ERROR_USAGE, "task %s takes a whole project: name its folder",
                              (*task)->name);
    g_autofree char *id = make_id(location, is_file);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Tree) tree = is_git       ? tree_open_git(path, location->ref, &cause)
                           : is_archive ? open_as_folder(path, &cause)
                           : is_file    ? NULL
                                        : tree_open_folder(path, &cause);
    if (cause && (!*task || error_is(cause, ERROR_MISSING) || error_is(cause, ERROR_USAGE)))
        return error_pass_null(error, &cause);
    if (cause)
        return submission_from_error(id, cause);
    if (!*task && !(*task = guess_task(location, tree, error)))
        return NULL;
    return gather(id, location, tree, *task);
}
