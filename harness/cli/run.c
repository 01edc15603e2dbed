#include "base/error.h"
#include "cli/cli.h"
#include "report/case_values.h"
#include "report/case_view.h"
#include "report/terminal.h"
#include "review/review.h"
#include "task/locate.h"

static CaseRequest request;

static gboolean parse_sizes(const char *name, const char *value, void *data G_GNUC_UNUSED,
                            GError **error)
{
    g_auto(GStrv) parts = g_regex_split_simple(" *[xX×*] *", value, 0, 0);
    bool is_good = *parts && g_strv_length(parts) <= CLG_MAX_SIZES;
    memset(request.sizes, 0, sizeof request.sizes);
    for (guint i = 0; is_good && parts[i]; i++)
        is_good = g_ascii_string_to_unsigned(parts[i], 10, 1, G_MAXINT32, &request.sizes[i], NULL);
    return is_good ||
           error_set(error, ERROR_USAGE,
                     "%s takes whole numbers from 1, as in 8 or 5x3, not \"%s\"", name, value);
}

static const GOptionEntry entries[] = {
    {"size", 0, 0, G_OPTION_ARG_CALLBACK, parse_sizes,
     "The size, or the task's sizes in order, as in 5x3 (default: 10)", "N"},
    {"input", 0, 0, G_OPTION_ARG_FILENAME, &request.input_path,
     "Take the inputs, and so the sizes, from this text or CSV file", "FILE"},
    {"variant", 0, 0, G_OPTION_ARG_FILENAME, &request.variant,
     "Which kernel to run, in a task that launches them apart", "NAME"},
    {"seed", 0, 0, G_OPTION_ARG_FILENAME, &cli_grade_options.seed,
     "Use the inputs that an earlier result had at this size", "S"},
    {"no-sandbox", 0, 0, G_OPTION_ARG_NONE, &cli_grade_options.no_sandbox,
     "Run unconfined: only for your own code", NULL},
    G_OPTION_ENTRY_NULL,
};

static bool print_case(cJSON *result, const OneCase *one_case, GError **error)
{
    if (cli_json) {
        case_add_values(result, one_case);
        return cli_print_json(result, error);
    }
    g_autofree char *values = case_view(one_case);
    g_autofree char *comments = terminal_report(result, terminal_wants_colour());
    return cli_print(values, error) && cli_print(comments, error);
}

bool command_run(Invocation *call, GError **error)
{
    if (!cli_parse(call, error, "[FILE|FOLDER|GIT-URL]", cli_submission_entries, entries, NULL))
        return false;
    if (call->argc > 2)
        return error_set(error, ERROR_USAGE, "run takes one submission; inputs go after --input");
    if (request.input_path && (request.sizes[0] || cli_grade_options.seed))
        return error_set(error, ERROR_USAGE,
                         "--input gives the sizes and the values, so leave out --size and --seed");

    const Location location = cli_location(call, NULL);
    g_autoptr(Submission) submission = locate_submission(&location, &call->task, error);
    g_autoptr(OneCase) one_case =
        submission ? one_case_run(call->task, &cli_grade_options, submission, &request, error)
                   : NULL;
    if (!one_case)
        return false;
    g_autoptr(cJSON) result = review_one_case(call->task, submission, one_case->evidence,
                                              one_case->subject.problem->text);
    call->status = cli_status_of(result);
    return print_case(result, one_case, error);
}
