#include "base/error.h"
#include "cli/cli.h"
#include "report/changes.h"
#include "review/comparison.h"
#include "task/locate.h"

/* A file or folder when there is one of that name, else a ref of the checkout that we are in. */
static Submission *locate_version(const char *name, Task **task, GError **error)
{
    if (g_file_test(name, G_FILE_TEST_EXISTS))
        return locate_submission(&(Location){name, NULL}, task, error);
    return locate_submission(&(Location){locate_checkout(), name}, task, error)
               ?: error_prefix_null(error, "%s is not a file or folder, and as a git ref: ", name);
}

static cJSON *compare(Task **task, const char *old_name, const char *new_name, GError **error)
{
    /* Either one may be what tells the task, as when old.cl is set against aplusb.cl. */
    g_autoptr(Submission) new = locate_version(new_name, task, NULL);
    g_autoptr(Submission) old = locate_version(old_name, task, error);
    if (!old || (!new && !(new = locate_version(new_name, task, error))))
        return NULL;
    if ((*task)->host)
        return error_set_null(error, ERROR_USAGE,
                              "diff compares kernels, and %s takes a whole program", (*task)->name);
    g_autoptr(Grader) grader = grader_new(*task, &cli_grade_options, error);
    if (!grader)
        return NULL;
    Submission *const versions[] = {old, new};
    g_auto(VersionComparison) comparison = {0};
    grader_run_into(grader, versions, 2, comparison.evidence);
    compare_versions(grader, versions, &comparison);
    return comparison_result(*task, versions, &comparison);
}

static ExitStatus status_of(const cJSON *comparison)
{
    if (json_get(comparison, "fault") ||
        json_string_is(json_get(comparison, "old"), "verdict", "grader_error") ||
        json_string_is(json_get(comparison, "new"), "verdict", "grader_error"))
        return STATUS_NOT_GRADED;
    return json_get(comparison, "same_code") ? STATUS_OK : STATUS_NOT_ACCEPTED;
}

bool command_diff(Invocation *call, GError **error)
{
    if (!cli_parse(call, error, "OLD NEW  (files, folders or git refs)", cli_submission_entries,
                   cli_grade_entries, NULL))
        return false;
    if (call->argc != 3)
        return error_set(error, ERROR_USAGE, "diff takes two versions, as in: clgrade diff HEAD .");
    g_autoptr(cJSON) comparison = compare(&call->task, call->argv[1], call->argv[2], error);
    if (!comparison)
        return false;
    call->status = status_of(comparison);
    g_autofree char *words = cli_json ? NULL : changes_compared(comparison);
    return words ? cli_printf(error, "%s", words) : cli_print_json(comparison, error);
}
