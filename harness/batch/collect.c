#include "batch/collect.h"

#include <string.h>

#include "base/list.h"
#include "batch/manual.h"
#include "submission/path.h"
#include "task/answer.h"

/* Tasks on different branches may keep their kernels at one path. */
static GStrv paths_of_other_tasks(const Course *course, const CourseTask *task, bool with_shared)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    FOR_EACH (const CourseTask, other, course->tasks)
        for (char **path = other->paths; other != task && *path; path++)
            if (with_shared || !g_strv_contains((const char *const *)task->paths, *path))
                g_strv_builder_add(builder, *path);
    return g_strv_builder_end(builder);
}

Submission *collect_submission(const char *id, const Course *course, const CourseTask *task,
                               const Work *work)
{
    if (!work->tree)
        return submission_from_error(id, work->cause);
    if (!task->task)
        return manual_submission(id, work->tree, work->start);
    g_auto(GStrv) others = paths_of_other_tasks(course, task, false);
    return answer_find(id,
                       &(AnswerSearch){task->task, task->paths, work->tree, work->start, others});
}

static bool has_new_file(Tree *tree, GStrv paths, GStrv other_paths, const GPtrArray *others)
{
    const AnswerSearch search = {.other_paths = other_paths};
    g_autoptr(Submission) submission = submission_from_tree("", tree, (const char *const *)paths);
    FOR_EACH (const Unit, unit, submission->units) {
        const SourceFile *file = unit->file;
        bool is_new = !survey_is_for_other_task(&search, file->path);
        FOR_EACH (Tree, other, others)
            is_new = is_new &&
                     !survey_is_unchanged(&(AnswerSearch){.start = other}, file->path, file->bytes);
        if (is_new)
            return true;
    }
    return false;
}

bool collect_has_new_kernel(const Course *course, const CourseTask *task, Tree *tree,
                            const GPtrArray *others)
{
    g_auto(GStrv) other_paths = paths_of_other_tasks(course, task, true);
    g_auto(GStrv) cuda_paths = paths_in_cuda(task->paths);
    return has_new_file(tree, task->paths, other_paths, others) ||
           has_new_file(tree, cuda_paths, other_paths, others);
}

static bool has_stem_of_any(const char *path, GStrv kernels)
{
    for (char **kernel = kernels; *kernel; kernel++) {
        const char *name = path_file_name(*kernel);
        if (strncmp(name, path_file_name(path), strcspn(name, ".") + 1) == 0)
            return true;
    }
    return false;
}

bool collect_has_new_namesake(const CourseTask *task, Tree *tree, Tree *before)
{
    const GPtrArray *paths = tree_paths(tree, NULL);
    FOR_EACH (const char, path, paths) {
        if (!path_is_kernel(path) || !has_stem_of_any(path, task->paths))
            continue;
        g_autoptr(GBytes) bytes = tree_read(tree, path, SOURCE_MAX_BYTES, NULL);
        if (bytes && !survey_is_unchanged(&(AnswerSearch){.start = before}, path, bytes))
            return true;
    }
    return false;
}
