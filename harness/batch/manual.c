#include "batch/manual.h"

#include <math.h>
#include <string.h>

#include "base/language.h"
#include "base/list.h"
#include "review/comment.h"
#include "review/review.h"

enum {
    MAX_FILES_READ = 20,
    MAX_BYTES_KEPT = 256 << 10,
};

static bool is_changed(Tree *tree, Tree *start, const char *path)
{
    const char *before = start ? tree_content_id(start, path) : NULL;
    return !before || g_strcmp0(before, tree_content_id(tree, path)) != 0;
}

Submission *manual_submission(const char *id, Tree *tree, Tree *start)
{
    Submission *submission = submission_new(id);
    submission->commit = tree_commit(tree);
    const GPtrArray *paths = tree_paths(tree, NULL);
    size_t room = MAX_BYTES_KEPT, files_read = 0;
    FOR_EACH (const char, path, paths) {
        /* Hidden files may hold tokens. */
        if (*path == '.' || strstr(path, "/.") || !is_changed(tree, start, path))
            continue;
        if (files_read++ == MAX_FILES_READ)
            break;
        g_autoptr(GBytes) bytes = tree_read(tree, path, room, NULL);
        const size_t size = bytes ? g_bytes_get_size(bytes) : 0;
        if (!size || memchr(g_bytes_get_data(bytes, NULL), 0, size) ||
            g_str_has_suffix(path, ".pdf"))
            continue;
        room -= size;
        g_ptr_array_add(submission->files, source_file_new(path, g_steal_pointer(&bytes)));
    }
    submission->sha256 = submission->files->len ? source_files_hash(submission->files) : NULL;
    return submission;
}

static void add_comment(cJSON *result, const Submission *submission)
{
    const char *problem = submission->problem;
    const Rule rule = !problem                                  ? RULE_MANUAL
                      : submission->state == SUBMISSION_MISSING ? RULE_NOT_SUBMITTED
                                                                : RULE_UNUSABLE;
    comment_new(json_set(result, "comments", cJSON_CreateArray()), rule,
                problem ? SEVERITY_ERROR : SEVERITY_NOTE,
                problem ?: _("The instructor scores this task by hand."));
}

cJSON *manual_result(const CourseTask *task, const Submission *submission)
{
    const bool is_missing = submission->state == SUBMISSION_MISSING;
    cJSON *result = cJSON_CreateObject();
    json_set_number(result, "schema", 1);
    json_set_string(result, "task", task->name);
    json_set_flag(result, "manual", true);
    json_set_string(result, "verdict",
                    is_missing                                   ? "not_submitted"
                    : submission->state == SUBMISSION_UNREADABLE ? "grader_error"
                                                                 : "needs_review");
    json_set_number(result, "score", is_missing ? 0 : NAN);
    json_set_number(result, "max_score", task->points);
    json_set_string(result, "language", language_current());
    cJSON *described = json_set(result, "submission", cJSON_CreateObject());
    json_set_string(described, "commit", submission->commit);
    json_set(described, "path", NULL);
    json_set_string(described, "sha256", submission->sha256);
    json_set(result, "checks", cJSON_CreateArray());
    json_set(result, "performance", NULL);
    add_comment(result, submission);
    json_set(result, "environment", review_environment(&(Environment){0}));
    return result;
}
