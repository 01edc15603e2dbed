#include <stdio.h>

#include "base/error.h"
#include "cli/cli.h"
#include "github/client.h"
#include "github/pending.h"
#include "github/step.h"
#include "review/results.h"

static bool print_pending(const char *repository, const char *course_path, bool all, GError **error)
{
    if (!github_check_repository("pending", repository, error))
        return false;
    g_autoptr(Course) course = course_load(course_path, error);
    g_autoptr(GArray) numbers =
        course ? pending_pull_requests(repository, course, all, error) : NULL;
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = 0; numbers && i < numbers->len; i++)
        g_string_append_printf(lines, "%d\n", g_array_index(numbers, int, i));
    return numbers && cli_print(lines->str, error);
}

static bool append_to_runner_file(const char *variable, const char *text, GError **error)
{
    const char *path = g_getenv(variable);
    if (!path)
        return error_set(error, ERROR_USAGE, "%s is not set: this runs in GitHub Actions",
                         variable);
    FILE *file = fopen(path, "ae");
    const bool written = file && fputs(text, file) != EOF;
    return (file && fclose(file) == 0 && written) ||
           error_from_errno(error, "cannot write %s", path);
}

static bool report(const char *path, GError **error)
{
    g_autoptr(cJSON) results = results_load(path, error);
    if (!results)
        return false;
    /* A batch's lines are those of other commits than the one that the run is shown on. */
    g_autofree char *annotations =
        step_annotations(results, !g_file_test(path, G_FILE_TEST_IS_DIR));
    g_autofree char *summary = step_summary(results);
    g_autofree char *outputs = step_outputs(results);
    if (!append_to_runner_file("GITHUB_OUTPUT", outputs, error) ||
        !append_to_runner_file("GITHUB_STEP_SUMMARY", summary, error) ||
        !cli_print(annotations, error))
        return false;
    JSON_FOREACH (result, results)
        if (g_str_equal(result_label(result), "grader_error"))
            return error_set(error, ERROR_MACHINE, "%s could not be graded", result_id(result));
    return true;
}

bool command_action(Invocation *call, GError **error)
{
    static const char *const operands =
        "pending OWNER/NAME COURSE.json | report RESULT.json|FOLDER";
    gboolean all = false;
    const GOptionEntry entries[] = {
        {"all", 0, 0, G_OPTION_ARG_NONE, &all, "List reviewed pull requests as pending too", NULL},
        G_OPTION_ENTRY_NULL,
    };
    if (!cli_parse(call, error, operands, entries, NULL))
        return false;
    if (call->argc == 4 && g_str_equal(call->argv[1], "pending"))
        return print_pending(call->argv[2], call->argv[3], all, error);
    if (call->argc == 3 && g_str_equal(call->argv[1], "report"))
        return report(call->argv[2], error);
    return error_set(error, ERROR_USAGE, "action takes %s", operands);
}
