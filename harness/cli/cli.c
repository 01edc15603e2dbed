#include "cli/cli.h"

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

JudgeOptions cli_judge_options;

static gboolean parse_size(const char *name, const char *value, void *data G_GNUC_UNUSED,
                           GError **error)
{
    return g_ascii_string_to_unsigned(value, 10, 1, G_MAXINT32, &cli_judge_options.size, NULL) ||
           error_set(error, ERROR_USAGE, "%s takes a whole number from 1 to %d, not \"%s\"", name,
                     G_MAXINT32, value);
}

const GOptionEntry cli_judge_entries[] = {
    {"device", 0, 0, G_OPTION_ARG_FILENAME, &cli_judge_options.device,
     "Use the device whose name contains TEXT (default: a GPU, else the CPU)", "TEXT"},
    {"seed", 0, 0, G_OPTION_ARG_FILENAME, &cli_judge_options.seed,
     "Replay the inputs of an earlier result", "S"},
    {"size", 0, 0, G_OPTION_ARG_CALLBACK, parse_size, "Time at this size", "N"},
    {"no-cache", 0, 0, G_OPTION_ARG_NONE, &cli_judge_options.no_cache,
     "Run again even what has been graded before", NULL},
    {"no-sandbox", 0, 0, G_OPTION_ARG_NONE, &cli_judge_options.no_sandbox,
     "Run unconfined: only for your own code", NULL},
    G_OPTION_ENTRY_NULL,
};

bool cli_parse(int *argc, char ***argv, const char *operands, const GOptionEntry *const *groups,
               GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(operands);
    for (; *groups; groups++)
        g_option_context_add_main_entries(context, *groups, NULL);
    g_autoptr(GError) cause = NULL;
    return g_option_context_parse(context, argc, argv, &cause) ||
           error_set(error, ERROR_USAGE, "%s (see %s --help)", cause->message, g_get_prgname());
}

ExitStatus cli_fail(const GError *error)
{
    g_autofree char *message = text_for_terminal(error->message);
    fprintf(stderr, "clgrade: %s\n", message);
    const bool is_ours = error->domain != CLGRADE_ERROR || error->code == ERROR_MACHINE;
    return is_ours ? STATUS_NOT_GRADED : STATUS_USAGE;
}

bool cli_print(const char *text, GError **error)
{
    return (fputs(text, stdout) != EOF && fflush(stdout) == 0) ||
           error_from_errno(error, "cannot write to standard output");
}
