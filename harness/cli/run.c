#include "base/error.h"
#include "base/language.h"
#include "cli/commands.h"
#include "report/case_values.h"
#include "report/case_view.h"
#include "report/terminal.h"
#include "review/review.h"
#include "review/verdict.h"
#include "task/locate.h"

static struct {
    char *task, *language;
    gboolean json;
    CaseRequest request;
    GradeOptions grading;
} options;

static gboolean parse_sizes(const char *name, const char *value, void *data G_GNUC_UNUSED,
                            GError **error)
{
    g_auto(GStrv) parts = g_regex_split_simple(" *[xX×*] *", value, 0, 0);
    bool is_good = *parts && g_strv_length(parts) <= CLG_MAX_SIZES;
    memset(options.request.sizes, 0, sizeof options.request.sizes);
    for (guint i = 0; is_good && parts[i]; i++)
        is_good = g_ascii_string_to_unsigned(parts[i], 10, 1, G_MAXINT32, &options.request.sizes[i],
                                             NULL);
    return is_good ||
           error_set(error, ERROR_USAGE,
                     "%s takes whole numbers from 1, as in 8 or 5x3, not \"%s\"", name, value);
}

static const GOptionEntry entries[] = {
    {"task", 0, 0, G_OPTION_ARG_FILENAME, &options.task,
     "The task's name or folder (default: told from the files)", "NAME|FOLDER"},
    {"size", 0, 0, G_OPTION_ARG_CALLBACK, parse_sizes,
     "The size, or the task's sizes in order, as in 5x3 (default: 10)", "N"},
    {"input", 0, 0, G_OPTION_ARG_FILENAME, &options.request.input_path,
     "Take the inputs, and so the sizes, from this text or CSV file", "FILE"},
    {"variant", 0, 0, G_OPTION_ARG_FILENAME, &options.request.variant,
     "Which kernel to run, in a task that launches them apart", "NAME"},
    {"seed", 0, 0, G_OPTION_ARG_FILENAME, &options.grading.seed,
     "Use the inputs that an earlier result had at this size", "S"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &options.json, "Print the values and comments as JSON", NULL},
    {"lang", 0, 0, G_OPTION_ARG_FILENAME, &options.language, "The comments' language", "en|ru"},
    {"no-sandbox", 0, 0, G_OPTION_ARG_NONE, &options.grading.no_sandbox,
     "Run unconfined: only for your own code", NULL},
    G_OPTION_ENTRY_NULL,
};

static bool read_options(int *argc, char ***argv, GError **error)
{
    if (!cli_parse(argc, argv, "[FILE|FOLDER|GIT-URL]", (const GOptionEntry *[]){entries, NULL},
                   error) ||
        (options.language && !language_select(options.language, error)))
        return false;
    if (*argc > 2)
        return error_set(error, ERROR_USAGE, "run takes one submission; inputs go after --input");
    return !options.request.input_path || (!options.request.sizes[0] && !options.grading.seed) ||
           error_set(error, ERROR_USAGE,
                     "--input gives the sizes and the values, so leave out --size and --seed");
}

static bool print_case(cJSON *result, const OneCase *one_case, GError **error)
{
    if (options.json) {
        case_add_values(result, one_case);
        return cli_print_json(result, error);
    }
    g_autofree char *values = case_view(one_case);
    g_autofree char *comments = terminal_report(result, terminal_wants_colour());
    return cli_print(values, error) && cli_print(comments, error);
}

ExitStatus command_run(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Task) task = NULL;
    if (!read_options(&argc, &argv, &error) ||
        (options.task && !(task = task_load(options.task, &error))))
        return cli_fail(error);
    g_autofree char *path = argc > 1 ? g_strdup(argv[1]) : locate_checkout();
    g_autoptr(Submission) submission = locate_submission(&(Location){path, NULL}, &task, &error);
    g_autoptr(OneCase) one_case =
        submission ? one_case_run(task, &options.grading, submission, &options.request, &error)
                   : NULL;
    if (!one_case)
        return cli_fail(error);
    g_autoptr(cJSON) result =
        review_one_case(task, submission, one_case->evidence, one_case->subject.problem->text);
    if (!print_case(result, one_case, &error))
        return cli_fail(error);
    if (!verdict_is_graded(verdict_from_name(json_string(result, "verdict", ""))))
        return STATUS_NOT_GRADED;
    return json_string_is(result, "verdict", "accepted") ? STATUS_OK : STATUS_NOT_ACCEPTED;
}
