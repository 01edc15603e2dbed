#include "base/error.h"
#include "cli/commands.h"
#include "github/client.h"
#include "github/publish_all.h"
#include "github/results.h"

ExitStatus command_publish(int argc, char **argv)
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
    g_autoptr(GError) error = NULL;
    if (!cli_parse(&argc, &argv, "RESULT.json|FOLDER", (const GOptionEntry *[]){entries, NULL},
                   &error))
        return cli_fail(error);
    guint64 number = 0;
    if (argc != 2)
        error_set(&error, ERROR_USAGE, "publish takes one result file or one batch folder");
    else if (pull_request &&
             !g_ascii_string_to_unsigned(pull_request, 10, 1, G_MAXINT, &number, NULL))
        error_set(&error, ERROR_USAGE, "--pr takes a pull request's number, not \"%s\"",
                  pull_request);
    else if (repository)
        github_check_repository("--repo", repository, &error);
    if (error)
        return cli_fail(error);

    const PublishOptions options = {repository, (int)number, dry_run, cli_print};
    g_autoptr(cJSON) results = results_load(argv[1], &error);
    return results && publish_all(results, &options, &error) ? STATUS_OK : cli_fail(error);
}
