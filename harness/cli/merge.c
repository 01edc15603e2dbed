#include "batch/merge.h"
#include "base/error.h"
#include "cli/cli.h"

bool command_merge(Invocation *call, GError **error)
{
    g_autofree char *out = NULL;
    const GOptionEntry entries[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &out, "Where the joined results go", "FOLDER"},
        G_OPTION_ENTRY_NULL,
    };
    if (!cli_parse(call, error, "FOLDER...", entries, NULL))
        return false;
    if (call->argc < 2 || !out || !*out)
        return error_set(error, ERROR_USAGE, "merge takes the folders to join, and --out FOLDER");
    BatchOutcome outcome = {0};
    return merge_folders((const char *const *)call->argv + 1, out, &outcome, error) &&
           cli_report_batch(call, &outcome, error);
}
