#include "base/error.h"
#include "base/language.h"
#include "cli/cli.h"
#include "cli/watch.h"
#include "fix/patch.h"
#include "fix/search.h"
#include "report/graders.h"
#include "report/markdown.h"
#include "report/terminal.h"
#include "review/review.h"
#include "submission/url.h"
#include "task/locate.h"

static struct {
    char *ref, *format;
    gboolean watch, no_fixes;
} options;

static const GOptionEntry entries[] = {
    {"ref", 0, 0, G_OPTION_ARG_FILENAME, &options.ref,
     "Grade this branch, commit or refs/pull/N/head", "REF"},
    {"watch", 0, 0, G_OPTION_ARG_NONE, &options.watch, "Grade again on every save", NULL},
    {"no-fixes", 0, 0, G_OPTION_ARG_NONE, &options.no_fixes,
     "Do not look for an edit that cures a fault", NULL},
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &options.format, "Print another grader's result file",
     "gradescope|classroom50"},
    G_OPTION_ENTRY_NULL,
};

static bool print_document(cJSON *result, const Task *task, GError **error)
{
    markdown_attach_review(result);
    if (!options.format)
        return cli_print_json(result, error);
    if (!graders_write_review(options.format, result, error))
        return false;
    g_autoptr(cJSON) converted = graders_convert(options.format, result, task, error);
    return converted && cli_print_json(converted, error);
}

static bool print_fix(const cJSON *fix, const Submission *submission, GError **error)
{
    g_autofree char *text = terminal_fix(fix, terminal_wants_colour());
    return cli_print(text, error) &&
           (submission->commit ||
            cli_printf(error, "  %s\n",
                       _("To make it, run `clgrade fix` in place of `clgrade check`.")));
}

/* A machine that cannot grade still gives a result, which says so. A person reads the grade while
 * a fix is searched for, but a program gets one document with both. */
static bool grade(Invocation *call, Submission *submission, GError **error)
{
    const Task *task = call->task;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Grader) grader = grader_new(task, &cli_grade_options, &cause);
    if (error_is(cause, ERROR_USAGE))
        return error_pass(error, &cause);
    g_autoptr(Evidence) evidence = NULL;
    if (grader)
        grader_run_into(grader, &submission, 1, &evidence);
    g_autoptr(cJSON) result = grader ? review_result(task, submission, evidence)
                                     : review_failure(task, submission, cause);
    call->status = cli_status_of(result);
    g_autofree char *text =
        cli_json || options.format ? NULL : terminal_report(result, terminal_wants_colour());
    if (text && !cli_print(text, error))
        return false;

    g_autoptr(FixSearch) search =
        options.no_fixes ? NULL : fix_search_new(task, submission, evidence, result, false);
    fix_search_run(grader, &search, search != NULL);
    const bool is_found = fix_search_attach(search, result);
    return text ? !is_found || print_fix(patch_of_result(result), submission, error)
                : print_document(result, task, error);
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
    return submission && grade(call, submission, error);
}
