#include "base/error.h"
#include "base/language.h"
#include "cli/commands.h"
#include "cli/watch.h"
#include "report/graders.h"
#include "report/markdown.h"
#include "report/terminal.h"
#include "review/review.h"
#include "submission/url.h"
#include "task/locate.h"

static struct {
    char *task, *ref, *language, *format;
    gboolean json, watch;
} options;

static const GOptionEntry entries[] = {
    {"task", 0, 0, G_OPTION_ARG_FILENAME, &options.task,
     "The task's name or folder (default: told from the files)", "NAME|FOLDER"},
    {"ref", 0, 0, G_OPTION_ARG_FILENAME, &options.ref,
     "Grade this branch, commit or refs/pull/N/head", "REF"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &options.json, "Print the result as JSON", NULL},
    {"watch", 0, 0, G_OPTION_ARG_NONE, &options.watch, "Grade again on every save", NULL},
    {"lang", 0, 0, G_OPTION_ARG_FILENAME, &options.language, "The review's language", "en|ru"},
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &options.format, "Print another grader's result file",
     "gradescope|classroom50"},
    G_OPTION_ENTRY_NULL,
};

/* A machine that cannot grade still gives a result, which says so. */
static cJSON *grade(const Task *task, Submission *submission, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Grader) grader = grader_new(task, &cli_grade_options, &cause);
    if (error_is(cause, ERROR_USAGE)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    g_autoptr(Evidence) evidence = NULL;
    if (grader)
        grader_run_into(grader, &submission, 1, &evidence);
    cJSON *result = grader ? review_result(task, submission, evidence)
                           : review_failure(task, submission, cause);
    markdown_attach_review(result);
    return result;
}

static bool print_result(const cJSON *result, const Task *task, GError **error)
{
    if (options.format) {
        if (!graders_write_review(options.format, result, error))
            return false;
        g_autoptr(cJSON) converted = graders_convert(options.format, result, task, error);
        return converted && cli_print_json(converted, error);
    }
    if (options.json)
        return cli_print_json(result, error);
    g_autofree char *text = terminal_report(result, terminal_wants_colour());
    return cli_print(text, error);
}

static cJSON *check(int argc, char **argv, Task **task, GError **error)
{
    if (!cli_parse(&argc, &argv, "[FILE|FOLDER|GIT-URL]",
                   (const GOptionEntry *[]){entries, cli_grade_entries, NULL}, error) ||
        (options.language && !language_select(options.language, error)) ||
        (options.format && !graders_check_format(options.format, error)))
        return NULL;
    if (argc > 2)
        return error_set_null(error, ERROR_USAGE,
                              "check takes one submission; clgrade batch takes many");
    if (options.task && !(*task = task_load(options.task, error)))
        return NULL;
    g_autofree char *path = argc > 1 ? g_strdup(argv[1]) : locate_checkout();
    if (options.watch && (options.ref || options.format || url_is_url(path)))
        return error_set_null(error, ERROR_USAGE,
                              "--watch takes a file or folder, without --ref or --format");
    const Location location = {path, options.ref};
    g_autoptr(Submission) submission = locate_submission(&location, task, error);
    if (submission && options.watch)
        watch_run(&location, *task, g_steal_pointer(&submission), options.json, error);
    return submission ? grade(*task, submission, error) : NULL;
}

ExitStatus command_check(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Task) task = NULL;
    g_autoptr(cJSON) result = check(argc, argv, &task, &error);
    if (!result || !print_result(result, task, &error))
        return cli_fail(error);
    if (!json_get(result, "score"))
        return STATUS_NOT_GRADED;
    return json_string_is(result, "verdict", "accepted") ? STATUS_OK : STATUS_NOT_ACCEPTED;
}
