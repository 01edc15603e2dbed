#include <string.h>

#include "authoring/scaffold.h"
#include "authoring/verify.h"
#include "base/error.h"
#include "base/file.h"
#include "cli/cli.h"

/* Each task with its statement's heading. */
static bool list(GError **error)
{
    g_autoptr(GPtrArray) names = task_list();
    FOR_EACH (const char, name, names) {
        g_autoptr(Task) task = task_load(name, error);
        g_autofree char *path = task ? scaffold_statement(task) : NULL;
        g_autoptr(GBytes) bytes = path ? file_read(path, SOURCE_MAX_BYTES, NULL) : NULL;
        const char *text = bytes ? g_bytes_get_data(bytes, NULL) : "";
        text += strspn(text, "# ");
        if (!task ||
            !cli_printf(error, "%-13s %.*s\n", task->name, (int)strcspn(text, "\r\n"), text))
            return false;
    }
    return true;
}

static bool create(const char *folder, GError **error)
{
    if (g_file_test(folder, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
        return error_set(error, ERROR_USAGE, "%s is already there", folder);
    g_autofree char *name = g_path_get_basename(folder);
    g_autoptr(GPtrArray) files = scaffold_task(name, error);
    /* Without a slash, a built-in task of the same name would win. */
    return files && cli_create_files(folder, files, error) &&
           cli_printf(error,
                      "\nStart with reference/reference.c, then run: clgrade task verify %s%s\n",
                      strchr(folder, '/') ? "" : "./", folder);
}

static bool verify_one(const char *name, Fairness *worst, GError **error)
{
    static const char *const conclusions[] = {[VERIFY_FAIR] = "passed",
                                              [VERIFY_UNDECIDED] = "could not be verified",
                                              [VERIFY_UNFAIR] = "FAILED"};
    g_autoptr(Task) task = task_load(name, error);
    g_autoptr(GString) report = g_string_new(NULL);
    Fairness fairness;
    if (!task || !verify_task(task, &cli_grade_options, report, &fairness, error))
        return false;
    *worst = MAX(*worst, fairness);
    return cli_printf(error, "%s: %s\n%s", task->name, conclusions[fairness], report->str);
}

static bool verify(Invocation *call, GError **error)
{
    g_autoptr(GPtrArray) names = call->argc == 2 ? task_list() : g_ptr_array_new();
    for (int i = 2; i < call->argc; i++)
        g_ptr_array_add(names, call->argv[i]);
    Fairness worst = VERIFY_FAIR;
    FOR_EACH (const char, name, names)
        if (!verify_one(name, &worst, error))
            return false;
    if (worst != VERIFY_FAIR)
        call->status = worst == VERIFY_UNFAIR ? STATUS_NOT_ACCEPTED : STATUS_NOT_GRADED;
    return true;
}

bool command_task(Invocation *call, GError **error)
{
    static const char usage[] = "list | new NAME | verify [NAME|FOLDER]...";
    if (!cli_parse(call, error, usage, cli_grade_entries, NULL))
        return false;

    const char *verb = call->argc > 1 ? call->argv[1] : "";
    if (g_str_equal(verb, "verify"))
        return verify(call, error);
    if (g_str_equal(verb, "list") && call->argc == 2)
        return list(error);
    if (g_str_equal(verb, "new") && call->argc == 3)
        return create(call->argv[2], error);
    return error_set(error, ERROR_USAGE, "usage: clgrade task %s", usage);
}
