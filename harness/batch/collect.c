#include "batch/collect.h"

#include "base/list.h"
#include "task/answer.h"

static GStrv paths_of_other_tasks(const Course *course, const CourseTask *task)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    FOR_EACH (const CourseTask, other, course->tasks)
        if (other != task)
            g_strv_builder_addv(builder, (const char **)other->paths);
    return g_strv_builder_end(builder);
}

Submission *collect_submission(const char *id, const Course *course, const CourseTask *task,
                               const Work *work)
{
    if (!work->tree)
        return submission_from_error(id, work->cause);
    g_auto(GStrv) others = paths_of_other_tasks(course, task);
    return answer_find(id,
                       &(AnswerSearch){task->task, task->paths, work->tree, work->start, others});
}

bool collect_has_new_kernel(const Course *course, const CourseTask *task, Tree *tree,
                            const GPtrArray *others)
{
    g_auto(GStrv) other_paths = paths_of_other_tasks(course, task);
    const AnswerSearch search = {.other_paths = other_paths};
    g_autoptr(Submission) submission =
        submission_from_tree("", tree, (const char *const *)task->paths);
    FOR_EACH (const Unit, unit, submission->units) {
        const SourceFile *file = unit->file;
        bool is_new = !survey_is_for_other_task(&search, file->path);
        for (guint j = 0; is_new && j < others->len; j++)
            is_new = !survey_is_unchanged(&(AnswerSearch){.start = others->pdata[j]}, file->path,
                                          file->bytes);
        if (is_new)
            return true;
    }
    return false;
}
