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

static bool is_opencl(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && g_ascii_strcasecmp(dot, ".cl") == 0;
}

static bool is_cuda_or_vulkan(const char *path)
{
    return uploads_is_kernel(path) && !is_opencl(path);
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
    return is_opencl(path) || archive_has_suffix(path) || uploads_is_foreign_archive(path);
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

static Submission *from_upload(const char *id, const Course *course, const CourseTask *task,
                               Tree *tree, bool may_unpack)
{
    g_autoptr(Submission) submission = task_submission(task->task, id, tree, task->paths);
    if (submission->state != SUBMISSION_MISSING)
        return g_steal_pointer(&submission);
    g_autoptr(GPtrArray) kernels = without_other_tasks(course, task, paths_where(tree, is_opencl));
    g_autoptr(GPtrArray) candidates =
        without_other_tasks(course, task, paths_where(tree, could_hide_a_kernel));
    g_autoptr(GPtrArray) others = paths_where(tree, is_cuda_or_vulkan);
    if (kernels->len == 1)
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
