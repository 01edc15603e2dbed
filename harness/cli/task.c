#include <string.h>

#include "authoring/scaffold.h"
#include "authoring/verify.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"

/* The statement's heading. */
static char *title_of(const Task *task)
{
    g_autofree char *path = scaffold_statement(task);
    g_autoptr(GBytes) bytes = path ? file_read(path, SOURCE_MAX_BYTES, NULL) : NULL;
    const char *text = bytes ? g_bytes_get_data(bytes, NULL) : "";
    text += strspn(text, "# ");
    return g_strndup(text, strcspn(text, "\r\n"));
}

static bool list(GError **error)
{
    g_autoptr(GPtrArray) names = task_list();
    g_autoptr(GString) table = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++) {
        g_autoptr(Task) task = task_load(names->pdata[i], error);
        if (!task)
            return false;
        g_autofree char *title = title_of(task);
        g_string_append_printf(table, "%-13s %s\n", task->name, title);
    }
    return cli_print(table->str, error);
}

static bool create(const char *folder, GError **error)
{
    if (g_file_test(folder, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
        return error_set(error, ERROR_USAGE, "%s is already there", folder);
    g_autofree char *name = g_path_get_basename(folder);
    g_autoptr(GPtrArray) files = scaffold_task(name, error);
    /* Without a slash, a built-in task of the same name would win. */
    g_autofree char *next =
        g_strdup_printf("\nStart with reference/reference.c, then run: clgrade task verify %s%s\n",
                        strchr(folder, '/') ? "" : "./", folder);
    return files && cli_create_files(folder, files, error) && cli_print(next, error);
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
    g_autofree char *text =
        g_strdup_printf("%s: %s\n%s", task->name, conclusions[fairness], report->str);
    g_autofree char *printable = text_for_terminal(text);
    return cli_print(printable, error);
}

static ExitStatus verify(char **names, guint count)
{
    g_autoptr(GPtrArray) built_in = task_list();
    if (count == 0) {
        names = (char **)built_in->pdata;
        count = built_in->len;
    }
    g_autoptr(GError) error = NULL;
    Fairness worst = VERIFY_FAIR;
    for (guint i = 0; i < count; i++)
        if (!verify_one(names[i], &worst, &error))
            return cli_fail(error);
    return worst == VERIFY_FAIR     ? STATUS_OK
           : worst == VERIFY_UNFAIR ? STATUS_NOT_ACCEPTED
                                    : STATUS_NOT_GRADED;
}

ExitStatus command_task(int argc, char **argv)
{
    static const char usage[] = "list | new NAME | verify [NAME|FOLDER]...";
    g_autoptr(GError) error = NULL;
    if (!cli_parse(&argc, &argv, usage, (const GOptionEntry *[]){cli_grade_entries, NULL}, &error))
        return cli_fail(error);
    const char *verb = argc > 1 ? argv[1] : "";
    if (g_str_equal(verb, "verify"))
        return verify(argv + 2, argc - 2);
    if (g_str_equal(verb, "list") && argc == 2)
        list(&error);
    else if (g_str_equal(verb, "new") && argc == 3)
        create(argv[2], &error);
    else
        error_set(&error, ERROR_USAGE, "usage: clgrade task %s", usage);
    return error ? cli_fail(error) : STATUS_OK;
}
