#include "base/error.h"
#include "base/language.h"
#include "base/text.h"
#include "cli/commands.h"
#include "report/changes.h"
#include "review/comparison.h"
#include "task/locate.h"

static struct {
    char *task, *language;
    gboolean json;
} options;

static const GOptionEntry entries[] = {
    {"task", 0, 0, G_OPTION_ARG_FILENAME, &options.task,
     "The task's name or folder (default: told from the files)", "NAME|FOLDER"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &options.json, "Print the comparison as JSON", NULL},
    {"lang", 0, 0, G_OPTION_ARG_FILENAME, &options.language, "The language", "en|ru"},
    G_OPTION_ENTRY_NULL,
};

/* A file or folder when there is one of that name, else a ref of the checkout that we are in. */
static Submission *locate_version(const char *name, Task **task, GError **error)
{
    if (g_file_test(name, G_FILE_TEST_EXISTS))
        return locate_submission(&(Location){name, NULL}, task, error);
    g_autofree char *checkout = locate_checkout();
    Submission *submission = locate_submission(&(Location){checkout, name}, task, error);
    if (!submission)
        g_prefix_error(error, "%s is not a file or folder, and as a git ref: ", name);
    return submission;
}

static cJSON *compare(const char *old_name, const char *new_name, GError **error)
{
    g_autoptr(Task) task = NULL;
    if (options.task && !(task = task_load(options.task, error)))
        return NULL;
    /* Either one may be what tells the task, as when old.cl is set against aplusb.cl. */
    g_autoptr(Submission) new = locate_version(new_name, &task, NULL);
    g_autoptr(Submission) old = locate_version(old_name, &task, error);
    if (!old || (!new && !(new = locate_version(new_name, &task, error))))
        return NULL;
    if (task->host)
        return error_set_null(error, ERROR_USAGE,
                              "diff compares kernels, and %s takes a whole program", task->name);
    g_autoptr(Grader) grader = grader_new(task, &cli_grade_options, error);
    if (!grader)
        return NULL;
    Submission *const versions[] = {old, new};
    g_auto(VersionComparison) comparison = {0};
    grader_run_into(grader, versions, 2, comparison.evidence);
    compare_versions(grader, versions, &comparison);
    return comparison_result(task, versions, &comparison);
}

static bool print_comparison(const cJSON *comparison, GError **error)
{
    if (options.json)
        return cli_print_json(comparison, error);
    g_autofree char *words = changes_compared(comparison);
    g_autofree char *text = text_for_terminal(words);
    return cli_print(text, error);
}

static ExitStatus status_of(const cJSON *comparison)
{
    if (json_get(comparison, "fault") ||
        json_string_is(json_get(comparison, "old"), "verdict", "grader_error") ||
        json_string_is(json_get(comparison, "new"), "verdict", "grader_error"))
        return STATUS_NOT_GRADED;
    return json_get(comparison, "same_code") ? STATUS_OK : STATUS_NOT_ACCEPTED;
}

ExitStatus command_diff(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (!cli_parse(&argc, &argv, "OLD NEW  (files, folders or git refs)",
                   (const GOptionEntry *[]){entries, cli_grade_entries, NULL}, &error) ||
        (options.language && !language_select(options.language, &error)))
        return cli_fail(error);
    if (argc != 3) {
        error_set(&error, ERROR_USAGE, "diff takes two versions, as in: clgrade diff HEAD .");
        return cli_fail(error);
    }
    g_autoptr(cJSON) comparison = compare(argv[1], argv[2], &error);
    return comparison && print_comparison(comparison, &error) ? status_of(comparison)
                                                              : cli_fail(error);
}
