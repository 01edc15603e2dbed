#include "batch/merge.h"
#include "base/error.h"
#include "cli/commands.h"
#include "cli/outcome.h"

ExitStatus command_merge(int argc, char **argv)
{
    g_autofree char *out = NULL;
    const GOptionEntry entries[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &out, "Where the joined results go", "FOLDER"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    if (!cli_parse(&argc, &argv, "FOLDER...", (const GOptionEntry *[]){entries, NULL}, &error))
        return cli_fail(error);
    if (argc < 2 || !out || !*out) {
        error_set(&error, ERROR_USAGE, "merge takes the folders to join, and --out FOLDER");
        return cli_fail(error);
    }
    BatchOutcome outcome = {0};
    return merge_folders((const char *const *)argv + 1, out, &outcome, &error)
               ? outcome_report(&outcome)
               : cli_fail(error);
}
