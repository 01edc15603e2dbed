#include "cli/cli.h"

#include <errno.h>
#include <stdio.h>

#include "base/error.h"
#include "base/language.h"
#include "base/list.h"
#include "base/text.h"

GradeOptions cli_grade_options;

static gboolean parse_size(const char *name, const char *value, void *data G_GNUC_UNUSED,
                           GError **error)
{
    return g_ascii_string_to_unsigned(value, 10, 1, G_MAXINT32, &cli_grade_options.size, NULL) ||
           error_set(error, ERROR_USAGE, "%s takes a whole number from 1 to %d, not \"%s\"", name,
                     G_MAXINT32, value);
}

const GOptionEntry cli_grade_entries[] = {
    {"device", 0, 0, G_OPTION_ARG_FILENAME, &cli_grade_options.device,
     "Use the device whose name contains TEXT (default: a GPU, else the CPU)", "TEXT"},
    {"seed", 0, 0, G_OPTION_ARG_FILENAME, &cli_grade_options.seed,
     "Replay the inputs of an earlier result", "S"},
    {"size", 0, 0, G_OPTION_ARG_CALLBACK, parse_size, "Time and check at this size", "N"},
    {"no-cache", 0, 0, G_OPTION_ARG_NONE, &cli_grade_options.no_cache,
     "Run again even what has been graded before", NULL},
    {"no-sandbox", 0, 0, G_OPTION_ARG_NONE, &cli_grade_options.no_sandbox,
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
    const bool is_not_usage = error->domain != CLGRADE_ERROR || error->code == ERROR_MACHINE ||
                              error->code == ERROR_UNUSABLE;
    return is_not_usage ? STATUS_NOT_GRADED : STATUS_USAGE;
}

bool cli_print(const char *text, GError **error)
{
    return (fputs(text, stdout) != EOF && fflush(stdout) == 0) ||
           error_from_errno(error, "cannot write to standard output");
}

bool cli_print_json(const cJSON *json, GError **error)
{
    g_autofree char *text = json_print(json, true);
    return cli_print(text, error) && cli_print("\n", error);
}

bool cli_create_file(const char *path, const void *data, size_t size, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return error_from_errno(error, "cannot create %s", folder);
    FILE *file = fopen(path, "wxe");
    if (!file && errno != EEXIST)
        return error_from_errno(error, "cannot create %s", path);
    const bool written = file && fwrite(data, 1, size, file) == size;
    if (file && (fclose(file) != 0 || !written)) {
        error_from_errno(error, "cannot write %s", path);
        remove(path);
        return false;
    }
    g_autofree char *line =
        g_strdup_printf(written ? _("Wrote %s\n") : _("Kept %s, which is already there\n"), path);
    return cli_print(line, error);
}

bool cli_create_files(const char *folder, const GPtrArray *files, GError **error)
{
    FOR_EACH (const SourceFile, file, files) {
        g_autofree char *path = g_build_filename(folder, file->path, NULL);
        if (!cli_create_file(path, g_bytes_get_data(file->bytes, NULL),
                             g_bytes_get_size(file->bytes), error))
            return false;
    }
    return true;
}
