#include "base/error.h"
#include "cli/cli.h"
#include "github/client.h"
#include "github/publish_all.h"
#include "review/results.h"

bool command_publish(Invocation *call, GError **error)
{
    g_autofree char *repository = NULL;
    g_autofree char *pull_request = NULL;
    gboolean dry_run = false;
    const GOptionEntry entries[] = {
        {"repo", 0, 0, G_OPTION_ARG_STRING, &repository,
         "The repository; results from a roster name their own", "OWNER/NAME"},
        {"pr", 0, 0, G_OPTION_ARG_STRING, &pull_request,
         "The pull request; results from a course repository name their own", "N"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Show what would be sent", NULL},
        G_OPTION_ENTRY_NULL,
    };
    if (!cli_parse(call, error, "RESULT.json|FOLDER", entries, NULL))
        return false;
    if (call->argc != 2)
        return error_set(error, ERROR_USAGE, "publish takes one result file or one batch folder");
    guint64 number = 0;
    if (pull_request && !g_ascii_string_to_unsigned(pull_request, 10, 1, G_MAXINT, &number, NULL))
        return error_set(error, ERROR_USAGE, "--pr takes a pull request's number, not \"%s\"",
                         pull_request);
    if (repository && !github_check_repository("--repo", repository, error))
        return false;

    const PublishOptions options = {repository, (int)number, dry_run, cli_print};
    g_autoptr(cJSON) results = results_load(call->argv[1], error);
    return results && publish_all(results, &options, error);
}
