#include "base/error.h"
#include "base/language.h"
#include "cli/cli.h"
#include "cli/watch.h"
#include "report/graders.h"
#include "report/markdown.h"
#include "report/terminal.h"
#include "review/review.h"
#include "submission/url.h"
#include "task/locate.h"

static struct {
    char *ref, *format;
    gboolean watch;
} options;

static const GOptionEntry entries[] = {
    {"ref", 0, 0, G_OPTION_ARG_FILENAME, &options.ref,
     "Grade this branch, commit or refs/pull/N/head", "REF"},
    {"watch", 0, 0, G_OPTION_ARG_NONE, &options.watch, "Grade again on every save", NULL},
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &options.format, "Print another grader's result file",
     "gradescope|classroom50"},
    G_OPTION_ENTRY_NULL,
};

/* A machine that cannot grade still gives a result, which says so. */
static cJSON *grade(const Task *task, Submission *submission, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Grader) grader = grader_new(task, &cli_grade_options, &cause);
    if (error_is(cause, ERROR_USAGE))
        return error_pass_null(error, &cause);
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
    if (cli_json)
        return cli_print_json(result, error);
    g_autofree char *text = terminal_report(result, terminal_wants_colour());
    return cli_print(text, error);
}

bool command_check(Invocation *call, GError **error)
{
    if (!cli_parse(call, error, "[FILE|FOLDER|GIT-URL]", cli_submission_entries, entries,
                   cli_grade_entries, NULL) ||
        (options.format && !graders_check_format(options.format, error)))
        return false;
    if (call->argc > 2)
        return error_set(error, ERROR_USAGE,
                         "check takes one submission; clgrade batch takes many");
    const Location location = cli_location(call, options.ref);
    if (options.watch && (options.ref || options.format || url_is_url(location.path)))
        return error_set(error, ERROR_USAGE,
                         "--watch takes a file or folder, without --ref or --format");

    g_autoptr(Submission) submission = locate_submission(&location, &call->task, error);
    if (submission && options.watch)
        return watch_run(&location, call->task, g_steal_pointer(&submission), error);
    g_autoptr(cJSON) result = submission ? grade(call->task, submission, error) : NULL;
    call->status = cli_status_of(result);
    return result && print_result(result, call->task, error);
}
