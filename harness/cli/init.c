#include <errno.h>
#include <stdio.h>

#include "base/error.h"
#include "cli/commands.h"
#include "github/workflows.h"
#include "task/course.h"

/* A file that is already there, even as a dangling link, is kept. */
static bool create_file(const char *path, const char *text, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return error_from_errno(error, "cannot create %s", folder);
    FILE *file = fopen(path, "wxe");
    if (!file && errno != EEXIST)
        return error_from_errno(error, "cannot create %s", path);
    const bool written = file && fputs(text, file) != EOF;
    if (file && (fclose(file) != 0 || !written)) {
        error_from_errno(error, "cannot write %s", path);
        remove(path);
        return false;
    }
    g_autofree char *line =
        g_strdup_printf(written ? "Wrote %s\n" : "Kept %s, which is already there\n", path);
    return cli_print(line, error);
}

static bool write_course(const WorkflowOptions *options, GError **error)
{
    const WorkflowKind *kind = options->kind;
    g_autoptr(Task) task = task_load(options->task, error);
    if (!task)
        return false;
    /* All the texts come first, so that a bad option writes nothing. */
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *file = kind->files; *file; file++) {
        char *text = workflows_text(options, *file, error);
        if (!text)
            return false;
        g_ptr_array_add(texts, text);
    }
    for (guint i = 0; i < texts->len; i++) {
        g_autofree char *path = g_build_filename(".github/workflows", kind->files[i], NULL);
        if (!create_file(path, texts->pdata[i], error))
            return false;
    }
    g_autofree char *course = course_starter_text((const char *[]){options->task, NULL});
    const char *fork_step = "Fork clgrade, under that name, to the account that owns this "
                            "repository: the workflows build it from there.\n";
    g_autofree char *steps =
        g_strconcat("\n", options->harness ? "" : fork_step, kind->next_steps, NULL);
    return (!kind->has_course_file || create_file("course.json", course, error)) &&
           cli_print(steps, error);
}

ExitStatus command_init(int argc, char **argv)
{
    g_autofree char *workflow = NULL;
    g_autofree char *harness = NULL;
    g_autofree char *repository = NULL;
    g_autofree char *task = NULL;
    const GOptionEntry entries[] = {
        {"workflow", 0, 0, G_OPTION_ARG_STRING, &workflow,
         "Grade pull requests from forks (default), pushes to students' own repositories, or on "
         "your own GPU; or write a gradebook on several runners",
         "forks|push|gpu|matrix"},
        {"task", 0, 0, G_OPTION_ARG_FILENAME, &task, "The task (default: aplusb)", "NAME"},
        {"harness", 0, 0, G_OPTION_ARG_STRING, &harness,
         "Where workflows get clgrade (default: the repository owner's fork)", "OWNER/NAME[@REF]"},
        {"repo", 0, 0, G_OPTION_ARG_STRING, &repository,
         "The course repository that a gpu or matrix workflow grades", "OWNER/NAME"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    if (!cli_parse(&argc, &argv, NULL, (const GOptionEntry *[]){entries, NULL}, &error))
        return cli_fail(error);
    if (argc != 1) {
        error_set(&error, ERROR_USAGE, "init takes no operand: it writes into the current folder");
        return cli_fail(error);
    }
    const WorkflowOptions options = {workflows_kind(workflow ? workflow : "forks", &error), harness,
                                     repository, task ? task : "aplusb"};
    return options.kind && write_course(&options, &error) ? STATUS_OK : cli_fail(error);
}
