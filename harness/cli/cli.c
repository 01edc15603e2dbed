#include "cli/cli.h"

#include <errno.h>
#include <stdio.h>

#include "base/error.h"
#include "base/file.h"
#include "base/language.h"
#include "base/list.h"
#include "base/text.h"
#include "review/results.h"
#include "review/verdict.h"

GradeOptions cli_grade_options;
gboolean cli_json;
char *cli_language;
static char *task_name;

const GOptionEntry cli_submission_entries[] = {
    {"task", 0, 0, G_OPTION_ARG_FILENAME, &task_name,
     "The task's name or folder (default: told from the files)", "NAME|FOLDER"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &cli_json, "Print the result as JSON", NULL},
    {"lang", 0, 0, G_OPTION_ARG_FILENAME, &cli_language, "The result's language", "en|ru"},
    G_OPTION_ENTRY_NULL,
};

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

bool cli_parse(Invocation *call, GError **error, const char *operands, ...)
{
    g_autoptr(GOptionContext) context = g_option_context_new(operands);
    va_list tables;
    va_start(tables, operands);
    for (const GOptionEntry *entries; (entries = va_arg(tables, const GOptionEntry *));)
        g_option_context_add_main_entries(context, entries, NULL);
    va_end(tables);

    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse(context, &call->argc, &call->argv, &cause))
        return error_set(error, ERROR_USAGE, "%s (see %s --help)", cause->message, g_get_prgname());
    return (!cli_language || language_select(cli_language, error)) &&
           (!task_name || (call->task = task_load(task_name, error)));
}

Location cli_location(const Invocation *call, const char *ref)
{
    return (Location){call->argc > 1 ? call->argv[1] : locate_checkout(), ref};
}

ExitStatus cli_status_of(const cJSON *result)
{
    const Verdict verdict = result_verdict(result);
    if (!verdict_is_graded(verdict))
        return STATUS_NOT_GRADED;
    return verdict == VERDICT_ACCEPTED ? STATUS_OK : STATUS_NOT_ACCEPTED;
}

bool cli_report_batch(Invocation *call, BatchOutcome *outcome, GError **error)
{
    call->status = outcome->ungraded ? STATUS_NOT_GRADED : STATUS_OK;
    return !outcome->summary || cli_print(outcome->summary, error);
}

bool cli_print(const char *text, GError **error)
{
    return (fputs(text, stdout) != EOF && fflush(stdout) == 0) ||
           error_from_errno(error, "cannot write to standard output");
}

bool cli_printf(GError **error, const char *format, ...)
{
    g_autofree char *text = TEXT_FROM_ARGUMENTS(format);
    g_autofree char *safe = text_for_terminal(text);
    return cli_print(safe, error);
}

bool cli_print_json(const cJSON *json, GError **error)
{
    g_autofree char *text = json_print(json, true);
    return cli_print(text, error) && cli_print("\n", error);
}

static bool create_file(const char *path, const void *data, size_t size, GError **error)
{
    const char *folder = file_folder(path);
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
    return cli_printf(error, written ? _("Wrote %s\n") : _("Kept %s, which is already there\n"),
                      path);
}

bool cli_create_files(const char *folder, const GPtrArray *files, GError **error)
{
    FOR_EACH (const SourceFile, file, files)
        if (!create_file(file_join(folder, file->path), g_bytes_get_data(file->bytes, NULL),
                         g_bytes_get_size(file->bytes), error))
            return false;
    return true;
}
