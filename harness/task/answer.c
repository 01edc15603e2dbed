#include "task/answer.h"

#include <string.h>

#include "base/language.h"
#include "base/list.h"
#include "submission/archive.h"
#include "submission/copy_name.h"
#include "task/starter.h"
#include "task/task_submission.h"

enum {
    MAX_ARCHIVES_OPENED = 3, /* Each may expand to the limit for one. */
    MAX_PATHS_SHOWN = 5,
};

static Submission *find(const char *id, const AnswerSearch *search, bool may_unpack);

static char *join_paths(const GPtrArray *paths)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(paths->len, MAX_PATHS_SHOWN); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (char *)paths->pdata[i]);
    return g_string_free(text, false);
}

static const SourceFile *first_file(const Submission *submission)
{
    return submission->files->len ? submission->files->pdata[0] : NULL;
}

/* A zipped project has the task's path under its own folder, whatever copies lie deeper. */
static Submission *from_project_folder(const char *id, const AnswerSearch *search)
{
    const GPtrArray *all = tree_paths(search->tree, NULL);
    g_autofree char *folder = NULL;
    for (guint i = 0; all && i < all->len; i++) {
        const char *path = all->pdata[i], *slash = strchr(path, '/');
        if (!slash || !g_str_equal(slash + 1, search->paths[0]))
            continue;
        if (folder)
            return NULL;
        folder = g_strndup(path, slash - path);
    }
    g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(1, g_free, true);
    for (char **path = search->paths; folder && *path; path++)
        g_ptr_array_add(paths, g_build_filename(folder, *path, NULL));
    return folder ? task_submission(search->task, id, search->tree, (GStrv)paths->pdata) : NULL;
}

/* A course's own starter need not be the task's. */
static bool is_as_given(const AnswerSearch *search, const Submission *submission)
{
    FOR_EACH (const SourceFile, file, submission->files)
        if (!survey_is_unchanged(search, file->path, file->bytes))
            return false;
    return submission->files->len > 0;
}

static Submission *under_the_tasks_names(const char *id, const AnswerSearch *search)
{
    Submission *named = task_submission(search->task, id, search->tree, search->paths);
    Submission *in_folder =
        named->state == SUBMISSION_AMBIGUOUS ? from_project_folder(id, search) : NULL;
    if (in_folder) {
        submission_free(named);
        named = in_folder;
    }
    const SourceFile *kernel = named->state == SUBMISSION_READY ? first_file(named) : NULL;
    if (kernel && is_as_given(search, named))
        submission_restate(named, SUBMISSION_MISSING, _("%s is the same as on the task's branch"),
                           kernel->path);
    else if (kernel && survey_is_only_an_address(kernel->bytes))
        submission_restate(named, SUBMISSION_UNUSABLE,
                           _("%s is a link, so hand in the file itself"), kernel->path);
    return named;
}

static bool has_no_work(const Task *task, const Submission *submission)
{
    return submission->state == SUBMISSION_MISSING ||
           (submission->state == SUBMISSION_READY && !submission->project &&
            starter_is_untouched(task, submission));
}

static bool has_same_files(const Submission *one, const Submission *other)
{
    bool is_same =
        one->files->len == other->files->len && one->state == other->state && !one->doubt;
    for (guint i = 0; is_same && i < one->files->len; i++)
        is_same = g_bytes_equal(((SourceFile *)one->files->pdata[i])->bytes,
                                ((SourceFile *)other->files->pdata[i])->bytes);
    return is_same;
}

/* Keeps in the list the archives that may hold other work than named, and returns the last one's
 * that was opened. */
static Submission *open_archives(const AnswerSearch *search, GPtrArray *archives, Submission *named)
{
    g_autoptr(Submission) found = NULL;
    for (guint i = 0, opened = 0; i < archives->len && opened < MAX_ARCHIVES_OPENED; opened++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Tree) tree = archive_open_inner(search->tree, archives->pdata[i], &error);
        const AnswerSearch inner = {search->task, search->paths, tree, NULL, search->other_paths};
        g_autoptr(Submission) inside =
            tree ? find(named->id, &inner, false) : submission_from_error(named->id, error);
        if (has_no_work(search->task, inside) || (tree && has_same_files(inside, named))) {
            named->has_other_kernels |= inside->has_other_kernels;
            g_ptr_array_remove_index(archives, i);
            continue;
        }
        g_clear_pointer(&found, submission_free);
        found = g_steal_pointer(&inside);
        i++;
    }
    return g_steal_pointer(&found);
}

static GPtrArray *possible_answers(const Survey *survey)
{
    GPtrArray *const lists[] = {survey->answers, survey->archives, survey->unreadable,
                                survey->misnamed};
    GPtrArray *all = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_extend(all, lists[i], NULL, NULL);
    return all;
}

static void doubt_between(Submission *submission, const GPtrArray *others)
{
    g_autofree char *names = join_paths(others);
    if (others->len && first_file(submission))
        submission_doubt(
            submission,
            _("`%s` was checked, but the answer may be in %s. Hand in one version only."),
            first_file(submission)->path, names);
}

static Submission *from_other_file(const AnswerSearch *search, const Submission *named, char *path)
{
    Submission *other =
        task_submission(search->task, named->id, search->tree, (char *[]){path, NULL});
    if (named->launch && !other->launch)
        submission_doubt(other, _("`%s` was checked without `%s`. Name that file `launch.c`."),
                         path, named->launch->file->path);
    return other;
}

/* Far from the starter, a solved kernel may be an example that came with the course. */
static bool is_surely_the_students(const AnswerSearch *search, const Submission *named,
                                   const char *path)
{
    if (search->start || !first_file(named))
        return true;
    const char *in_cuda = path_in_cuda(first_file(named)->path);
    return path_same_folder(path, first_file(named)->path) || path_same_folder(path, in_cuda);
}

/* The two languages may share a header or a launch file, so a change there tells neither. */
static bool has_edited_kernel(const AnswerSearch *search, const Submission *submission)
{
    FOR_EACH (const Unit, unit, submission->units)
        if (!survey_is_unchanged(search, unit->file->path, unit->file->bytes))
            return !has_no_work(search->task, submission);
    return false;
}

/* What lies under the task's names in CUDA, if it is to be graded instead of named; else NULL. */
static Submission *in_cuda_instead_of(const AnswerSearch *search, const Submission *named)
{
    if ((named->state != SUBMISSION_READY && named->state != SUBMISSION_MISSING) ||
        has_edited_kernel(search, named))
        return NULL;
    const HostProgram host = survey_host_program(search);
    if (host == HOST_PROGRAM_GRADED)
        return NULL;
    g_auto(GStrv) paths = paths_in_cuda(search->paths);
    AnswerSearch in_cuda = *search;
    in_cuda.paths = paths;
    g_autoptr(Submission) cuda = under_the_tasks_names(named->id, &in_cuda);
    const SourceFile *kernel = first_file(cuda);
    if (!kernel || cuda->state == SUBMISSION_AMBIGUOUS)
        return NULL;
    if (first_file(named) &&
        !(has_edited_kernel(search, cuda) && is_surely_the_students(search, named, kernel->path)))
        return NULL;
    if (host == HOST_PROGRAM_UNREAD && !cuda->launch && !has_no_work(search->task, cuda))
        submission_doubt(cuda,
                         _("`%s` was launched as the task says, which your C++ program may not do. "
                           "Put a `launch.c` beside the kernel."),
                         kernel->path);
    return g_steal_pointer(&cuda);
}

/* The submission that replaces named, which is missing or a starter; or NULL, and then named says
 * why there is none. */
static Submission *instead_of(const AnswerSearch *search, Submission *named, const Survey *survey,
                              GPtrArray *possible)
{
    const bool is_one_answer = survey->answers->len == 1 && survey->archives->len == 0 &&
                               is_surely_the_students(search, named, survey->answers->pdata[0]);
    if (is_one_answer) {
        Submission *other = from_other_file(search, named, g_ptr_array_steal_index(possible, 0));
        doubt_between(other, possible);
        return other;
    }
    const bool takes_unknown = !possible->len && !first_file(named) && !search->start;
    if (takes_unknown && survey->unknown->len == 1 && !survey->other_apis->len)
        return from_other_file(search, named, survey->unknown->pdata[0]);
    if (takes_unknown && survey->starter && !survey->unknown->len && !survey->has_other_kernels &&
        !survey->other_apis->len && !survey->addresses->len)
        return from_other_file(search, named, survey->starter);
    if (takes_unknown)
        g_ptr_array_extend(possible, survey->unknown, NULL, NULL);
    named->has_other_kernels |= survey->has_other_kernels;
    g_autofree char *names = join_paths(possible->len ? possible : survey->addresses);
    if (possible->len && possible->len == survey->unreadable->len)
        submission_restate(named, SUBMISSION_UNUSABLE,
                           _("%s is a link or cannot be opened, so hand in the file itself"),
                           names);
    else if (possible->len)
        submission_restate(named, SUBMISSION_AMBIGUOUS, "%s", names);
    else if (survey->other_apis->len && (search->start || !first_file(named)))
        submission_restate(named, SUBMISSION_UNSUPPORTED, "%s",
                           (char *)survey->other_apis->pdata[0]);
    else if (survey->addresses->len && !survey->has_other_kernels)
        submission_restate(named, SUBMISSION_UNUSABLE,
                           _("%s is a link, so hand in the file itself"), names);
    return NULL;
}

static Submission *find(const char *id, const AnswerSearch *search, bool may_unpack)
{
    g_autoptr(Submission) named = under_the_tasks_names(id, search);
    Submission *cuda = in_cuda_instead_of(search, named);
    if (cuda) {
        submission_free(named);
        named = cuda;
    }
    const bool is_work = !has_no_work(search->task, named);
    if (is_work && named->state != SUBMISSION_READY)
        return g_steal_pointer(&named);
    g_auto(Survey) survey = survey_take(search, named, is_work);
    g_autoptr(Submission) unpacked =
        may_unpack ? open_archives(search, survey.archives, named) : NULL;
    g_autoptr(GPtrArray) possible = possible_answers(&survey);
    if (is_work) {
        doubt_between(named, possible);
        return g_steal_pointer(&named);
    }
    if (unpacked && possible->len == 1)
        return g_steal_pointer(&unpacked);
    return instead_of(search, named, &survey, possible) ?: g_steal_pointer(&named);
}

Submission *answer_find(const char *id, const AnswerSearch *search)
{
    Submission *submission = find(id, search, true);
    if (!submission->commit)
        submission->commit = tree_commit(search->tree);
    return submission;
}
