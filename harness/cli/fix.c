#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/language.h"
#include "cli/cli.h"
#include "fix/patch.h"
#include "fix/search.h"
#include "report/markdown.h"
#include "report/terminal.h"
#include "review/review.h"
#include "submission/archive.h"

static gboolean dry_run;

static const GOptionEntry entries[] = {
    {"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Show the edit, but change no file", NULL},
    G_OPTION_ENTRY_NULL,
};

/* A submission's paths start from its folder, or from a folder above the file that was named. */
static char *path_on_disk(const char *source, const Submission *submission, const char *path)
{
    g_autofree char *root = g_canonicalize_filename(source, NULL);
    size_t length = strlen(root);
    FOR_EACH (const SourceFile, file, submission->files) {
        g_autofree char *ending = g_strconcat("/", file->path, NULL);
        if (g_str_has_suffix(root, ending))
            length = MIN(length, strlen(root) - strlen(ending));
    }
    return g_strdup_printf("%.*s/%s", (int)length, root, path);
}

/* The proof holds only for the files as they were graded, headers and launch.c included. */
static bool check_unchanged(const Location *location, Task *task, const Submission *graded,
                            GError **error)
{
    g_autoptr(Submission) now = locate_submission(location, &task, NULL);
    return (now && now->sha256 == graded->sha256) ||
           error_set(error, ERROR_UNUSABLE,
                     _("%s changed while the edit was being graded, so nothing was written. Run "
                       "clgrade fix again"),
                     location->path);
}

/* Keeps a link a link, and the file's permissions. */
static bool replace_file(const char *path, GBytes *before, GBytes *after, GError **error)
{
    g_autoptr(GBytes) found = file_read(path, SOURCE_MAX_BYTES, NULL);
    if (!found || !g_bytes_equal(found, before))
        return error_set(error, ERROR_UNUSABLE,
                         _("%s is not the file that was graded, so make the edit by hand"), path);
    g_autofree char *target = realpath(path, NULL);
    struct stat status;
    if (!target || stat(target, &status) != 0 || access(target, W_OK) != 0)
        return error_from_errno(error, "cannot write %s", path);
    return file_write(target, g_bytes_get_data(after, NULL), g_bytes_get_size(after), error) &&
           (chmod(target, status.st_mode & ALLPERMS) == 0 ||
            error_from_errno(error, "cannot restore the permissions of %s", path));
}

static bool apply(const Location *location, Task *task, const Submission *submission,
                  const Proposal *edit, GError **error)
{
    g_autofree char *path = path_on_disk(location->path, submission, edit->path);
    return check_unchanged(location, task, submission, error) &&
           replace_file(path, submission_file(submission, edit->path)->bytes, edit->bytes, error) &&
           (cli_json || cli_printf(error, _("Wrote %s\n"), path));
}

static bool print_grade(const cJSON *result, GError **error)
{
    return cli_json || cli_printf(error, "%s: %s\n", json_string(result, "task", ""),
                                  json_string(result, "summary", ""));
}

static bool print_fix(cJSON *result, GError **error)
{
    if (cli_json) {
        markdown_attach_review(result);
        return cli_print_json(result, error);
    }
    const cJSON *fix = patch_of_result(result);
    if (!fix)
        return cli_printf(error, "%s\n",
                          cli_status_of(result) == STATUS_OK
                              ? _("There is nothing to fix.")
                              : _("No small edit was found that helps. Run `clgrade check` to see "
                                  "what is wrong."));
    g_autofree char *text = terminal_fix(fix, terminal_wants_colour());
    return cli_print(text, error);
}

bool command_fix(Invocation *call, GError **error)
{
    if (!cli_parse(call, error, "[FILE|FOLDER]", cli_submission_entries, entries, cli_grade_entries,
                   NULL))
        return false;
    if (call->argc > 2)
        return error_set(error, ERROR_USAGE, "fix takes one submission");
    const Location location = cli_location(call, NULL);
    g_autoptr(Submission) submission = locate_submission(&location, &call->task, error);
    if (!submission)
        return false;
    if (!dry_run && (submission->commit || archive_has_suffix(location.path)))
        return error_set(error, ERROR_USAGE,
                         "fix edits a file or folder: check out or unpack this, or add --dry-run");
    g_autoptr(Grader) grader = grader_new(call->task, &cli_grade_options, error);
    if (!grader)
        return false;
    g_autoptr(Evidence) evidence = NULL;
    grader_run_into(grader, &submission, 1, &evidence);
    g_autoptr(cJSON) result = review_result(call->task, submission, evidence);
    if (!print_grade(result, error))
        return false;

    g_autoptr(FixSearch) search = fix_search_new(call->task, submission, evidence, result, true);
    fix_search_run(grader, &search, search != NULL);
    const bool is_found = fix_search_attach(search, result);
    call->status = is_found ? STATUS_OK : cli_status_of(result);
    return print_fix(result, error) &&
           (!is_found || dry_run ||
            apply(&location, call->task, submission, fix_search_edit(search), error));
}
