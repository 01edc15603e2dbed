#include "batch/collect.h"

#include <string.h>

#include "base/language.h"
#include "source/archive.h"
#include "source/uploads.h"
#include "task/host_settings.h"

/* The few first matching paths, borrowed and NULL-terminated. */
static GPtrArray *paths_where(Tree *tree, bool (*matches)(const char *path))
{
    GPtrArray *found = g_ptr_array_new_null_terminated(1, NULL, true);
    const GPtrArray *paths = tree_paths(tree, NULL);
    for (guint i = 0; paths && i < paths->len && found->len < 100; i++)
        if (matches(paths->pdata[i]))
            g_ptr_array_add(found, paths->pdata[i]);
    return found;
}

static bool is_cuda_or_vulkan(const char *path)
{
    return uploads_is_kernel(path) && !uploads_is_opencl(path);
}

static bool is_unchanged(Tree *start, const char *path, GBytes *bytes)
{
    g_autoptr(GBytes) before = tree_read(start, path, SOURCE_MAX_BYTES, NULL);
    return before && g_bytes_equal(before, bytes);
}

/* A course's own starter need not be the task's, and may come in CUDA and Vulkan as well. */
static void compare_with_start(Submission *submission, const Work *work)
{
    for (guint i = 0; i < submission->files->len; i++) {
        const SourceFile *file = submission->files->pdata[i];
        if (!is_unchanged(work->start, file->path, file->bytes))
            return;
    }
    submission_restate(submission, SUBMISSION_MISSING,
                       g_strdup_printf(_("%s is the same as on the task's branch"),
                                       ((SourceFile *)submission->files->pdata[0])->path));
    g_autoptr(GPtrArray) others = paths_where(work->tree, is_cuda_or_vulkan);
    for (guint i = 0; i < others->len; i++) {
        g_autoptr(GBytes) bytes = tree_read(work->tree, others->pdata[i], SOURCE_MAX_BYTES, NULL);
        if (bytes && !is_unchanged(work->start, others->pdata[i], bytes)) {
            submission_restate(submission, SUBMISSION_UNSUPPORTED, g_strdup(others->pdata[i]));
            return;
        }
    }
}

static bool could_hide_a_kernel(const char *path)
{
    return uploads_is_opencl(path) || archive_has_suffix(path) || uploads_is_foreign_archive(path);
}

static bool is_another_tasks(const Course *course, const CourseTask *task, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    for (guint i = 0; i < course->tasks->len; i++) {
        const CourseTask *other = course->tasks->pdata[i];
        for (char **known = other->paths; other != task && *known; known++) {
            g_autofree char *known_name = g_path_get_basename(*known);
            if (g_ascii_strcasecmp(name, known_name) == 0)
                return true;
        }
    }
    return false;
}

static GPtrArray *without_other_tasks(const Course *course, const CourseTask *task,
                                      GPtrArray *paths)
{
    for (guint i = paths->len; i-- > 0;)
        if (is_another_tasks(course, task, paths->pdata[i]))
            g_ptr_array_remove_index(paths, i);
    return paths;
}

/* A zipped project has the task's path under its own folder, whatever copies lie deeper. */
static Submission *from_project_folder(const char *id, const CourseTask *task, Tree *tree)
{
    g_autoptr(GPtrArray) kernels = paths_where(tree, uploads_is_opencl);
    g_autofree char *folder = NULL;
    for (guint i = 0; i < kernels->len; i++) {
        const char *path = kernels->pdata[i], *slash = strchr(path, '/');
        if (!slash || !g_str_equal(slash + 1, task->paths[0]))
            continue;
        if (folder)
            return NULL;
        folder = g_strndup(path, slash - path);
    }
    g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(1, g_free, true);
    for (char **path = task->paths; folder && *path; path++)
        g_ptr_array_add(paths, g_build_filename(folder, *path, NULL));
    return folder ? task_submission(task->task, id, tree, (GStrv)paths->pdata) : NULL;
}

/* "aplusb (1).cl" beside aplusb.cl is as likely to be the later version as the earlier. */
static void look_for_second_version(Submission *submission, Tree *tree)
{
    const SourceFile *kernel = submission->files->pdata[0];
    const size_t stem = (strrchr(kernel->path, '.') ?: kernel->path) - kernel->path;
    g_autoptr(GPtrArray) others = paths_where(tree, uploads_is_opencl);
    for (guint i = 0; i < others->len; i++) {
        const char *other = others->pdata[i];
        if (strncmp(other, kernel->path, stem) == 0 && !submission_file(submission, other) &&
            g_regex_match_simple("^( ?\\(\\d+\\)|[ -]\\d+)\\.cl$", other + stem, G_REGEX_RAW, 0) &&
            !is_unchanged(tree, other, kernel->bytes)) {
            submission_restate(submission, SUBMISSION_AMBIGUOUS,
                               g_strjoin(", ", kernel->path, other, NULL));
            return;
        }
    }
}

static bool archives_may_hold_a_kernel(Tree *tree, const GPtrArray *candidates)
{
    bool opened_one = false;
    for (guint i = 0; i < candidates->len; i++) {
        if (uploads_is_opencl(candidates->pdata[i]))
            continue;
        /* The limit on expansion is for one archive. */
        g_autoptr(Tree) inner =
            opened_one ? NULL : archive_open_inner(tree, candidates->pdata[i], NULL);
        g_autoptr(GPtrArray) inside = inner ? paths_where(inner, could_hide_a_kernel) : NULL;
        if (!inside || inside->len)
            return true;
        opened_one = true;
    }
    return false;
}

static bool is_not_named_as_a_kernel(const char *path)
{
    return !uploads_is_kernel(path);
}

/* Such as a kernel saved as .cpp or pasted into the assignment's text box. */
static void look_for_misnamed_kernel(Submission *submission, Tree *tree)
{
    static const char sign[] = "get_global_id";
    g_autoptr(GPtrArray) paths = paths_where(tree, is_not_named_as_a_kernel);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GBytes) bytes = tree_read(tree, paths->pdata[i], SOURCE_MAX_BYTES, NULL);
        if (bytes && g_bytes_get_size(bytes) &&
            memmem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), sign, strlen(sign))) {
            submission_restate(submission, SUBMISSION_AMBIGUOUS, g_strdup(paths->pdata[i]));
            return;
        }
    }
}

static Submission *from_upload(const char *id, const Course *course, const CourseTask *task,
                               Tree *tree, bool may_unpack)
{
    g_autoptr(Submission) submission = task_submission(task->task, id, tree, task->paths);
    if (submission->state == SUBMISSION_AMBIGUOUS)
        return from_project_folder(id, task, tree) ?: g_steal_pointer(&submission);
    if (submission->state == SUBMISSION_READY && submission->files->len)
        look_for_second_version(submission, tree);
    if (submission->state != SUBMISSION_MISSING)
        return g_steal_pointer(&submission);
    g_autoptr(GPtrArray) kernels =
        without_other_tasks(course, task, paths_where(tree, uploads_is_opencl));
    g_autoptr(GPtrArray) candidates =
        without_other_tasks(course, task, paths_where(tree, could_hide_a_kernel));
    g_autoptr(GPtrArray) others = paths_where(tree, is_cuda_or_vulkan);
    if (kernels->len == 1 && !archives_may_hold_a_kernel(tree, candidates))
        return task_submission(task->task, id, tree, (GStrv)kernels->pdata);
    if (candidates->len == 1 && may_unpack && archive_has_suffix(candidates->pdata[0])) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Tree) inner = archive_open_inner(tree, candidates->pdata[0], &error);
        return inner ? from_upload(id, course, task, inner, false)
                     : submission_from_error(id, error);
    }
    if (candidates->len)
        submission_restate(submission, SUBMISSION_AMBIGUOUS,
                           g_strjoinv(", ", (char **)candidates->pdata));
    else if (others->len)
        submission_restate(submission, SUBMISSION_UNSUPPORTED, g_strdup(others->pdata[0]));
    else
        look_for_misnamed_kernel(submission, tree);
    return g_steal_pointer(&submission);
}

Submission *collect_submission(const char *id, const CourseTask *task, const Work *work)
{
    if (!work->tree)
        return submission_from_error(id, work->cause);
    if (work->upload_for)
        return from_upload(id, work->upload_for, task, work->tree, true);
    Submission *submission = task_submission(task->task, id, work->tree, task->paths);
    if (work->start && submission->state == SUBMISSION_READY && submission->files->len)
        compare_with_start(submission, work);
    return submission;
}

bool collect_has_new_kernel(const Course *course, const CourseTask *task, Tree *tree,
                            const GPtrArray *others)
{
    g_autoptr(Submission) submission =
        submission_from_tree("", tree, (const char *const *)task->paths);
    for (guint i = 0; i < submission->units->len; i++) {
        const SourceFile *file = ((const Unit *)submission->units->pdata[i])->file;
        bool is_new = !is_another_tasks(course, task, file->path);
        for (guint j = 0; is_new && j < others->len; j++)
            is_new = !is_unchanged(others->pdata[j], file->path, file->bytes);
        if (is_new)
            return true;
    }
    return false;
}
