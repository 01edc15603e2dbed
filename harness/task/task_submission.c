#include "task/task_submission.h"

#include "base/error.h"
#include "base/list.h"
#include "submission/project.h"

/* The task's own launch could fail kernels that are right as their program launches them. */
static void refuse_host_program(const Task *task, Tree *tree, Submission *submission)
{
    if (!task->host_program || task->host || submission->launch ||
        submission->state != SUBMISSION_READY)
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) program = tree_read(tree, task->host_program, SOURCE_MAX_BYTES, &error);
    if (!error_is(error, ERROR_MISSING))
        submission_restate(submission, SUBMISSION_UNCLEAR_LAUNCH, "%s", task->host_program);
}

Submission *task_submission(const Task *task, const char *id, Tree *tree, GStrv paths)
{
    Submission *submission = submission_from_tree(id, tree, (const char *const *)paths);
    refuse_host_program(task, tree, submission);
    if (!task->host)
        return submission;
    submission_add_project(submission, tree);
    g_autoptr(Tree) unwrapped = project_unwrap(tree, submission, paths[0]);
    if (unwrapped) {
        submission_free(submission);
        return task_submission(task, id, unwrapped, paths);
    }
    /* Comments quote these, and the report shows them. */
    FOR_EACH (const SourceFile, file, submission->project) {
        if (host_settings_is_library(task->host, file->path) || !project_is_source(file->path) ||
            g_bytes_get_size(file->bytes) > SOURCE_MAX_BYTES ||
            submission_file(submission, file->path))
            continue;
        g_ptr_array_add(submission->files, source_file_new(file->path, g_bytes_ref(file->bytes)));
    }
    return submission;
}
