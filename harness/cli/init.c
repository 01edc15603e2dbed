#include <string.h>

#include "authoring/scaffold.h"
#include "base/error.h"
#include "base/file.h"
#include "base/language.h"
#include "cli/cli.h"
#include "course/course.h"
#include "github/workflows.h"
#include "import/import.h"

static WorkflowOptions options;
static ImportOptions import;
static char *workflow, *kernel_language;

static const GOptionEntry entries[] = {
    {"from", 0, 0, G_OPTION_ARG_FILENAME, &import.location,
     "Write course.json and tasks for an existing course", "REPOSITORY"},
    {"toolchain", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &import.toolchain,
     "With --from, a folder of tools and packages that the course's build needs", "FOLDER"},
    {"workflow", 0, 0, G_OPTION_ARG_STRING, &workflow,
     "Grade pull requests from forks (default), pushes to students' own repositories, or on "
     "your own GPU; or write a gradebook on several runners",
     "forks|push|gpu|matrix"},
    {"task", 0, 0, G_OPTION_ARG_FILENAME, &options.task,
     "Alone, write this task's starter; with --branch or --workflow, the course's task "
     "(default: aplusb)",
     "NAME"},
    {"branch", 0, 0, G_OPTION_ARG_FILENAME, &options.branch,
     "The branch that the task's pull requests are opened against", "NAME"},
    {"lang", 0, 0, G_OPTION_ARG_STRING, &cli_language,
     "The language of the reviews, or of the starter's statement", "en|ru"},
    {"language", 0, 0, G_OPTION_ARG_STRING, &kernel_language,
     "The language of the starter's kernels (default: opencl)", "opencl|cuda"},
    {"harness", 0, 0, G_OPTION_ARG_STRING, &options.harness,
     "Where workflows get clgrade (default: the repository owner's fork)", "OWNER/NAME[@REF]"},
    {"repo", 0, 0, G_OPTION_ARG_STRING, &options.repository,
     "The course repository that a gpu or matrix workflow grades", "OWNER/NAME"},
    G_OPTION_ENTRY_NULL,
};

static bool write_course(GError **error)
{
    const WorkflowKind *kind = options.kind;
    if (options.branch && !kind->has_course_file)
        return error_set(error, ERROR_USAGE, "--workflow %s grades every branch: drop --branch",
                         kind->name);
    g_autoptr(Task) task = task_load(options.task, error);
    if (!task)
        return false;
    /* All the texts come first, so that a bad option writes nothing. */
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(source_file_free);
    for (const char *const *file = kind->files; *file; file++) {
        char *text = workflows_text(&options, *file, error);
        if (!text)
            return false;
        g_ptr_array_add(files, source_file_new(file_join(".github/workflows", *file),
                                               g_bytes_new_take(text, strlen(text))));
    }
    g_autofree char *course = course_starter_text(options.task, options.branch, options.language);
    if (kind->has_course_file)
        g_ptr_array_add(files, source_file_new("course.json", g_bytes_new(course, strlen(course))));
    g_autofree char *steps = workflows_next_steps(&options);
    return cli_create_files("", files, error) && cli_print(steps, error);
}

static bool write_starter(const char *name, const char *language, GError **error)
{
    const bool in_cuda = g_ascii_strcasecmp(language, "cuda") == 0;
    if (!in_cuda && g_ascii_strcasecmp(language, "opencl") != 0)
        return error_set(
            error, ERROR_USAGE,
            "--language takes opencl or cuda; for the statement's language, use --lang");
    g_autoptr(Task) task = task_load(name, error);
    g_autoptr(GPtrArray) files = task ? scaffold_starter(task, in_cuda, error) : NULL;
    if (!files || !cli_create_files("", files, error))
        return false;
    g_autofree char *statement = scaffold_statement(task);
    return !statement ||
           cli_printf(
               error,
               _("\nThe statement is in %s\nTo see your score, run: clgrade check --task %s\n"),
               statement, name);
}

static void show_findings(const char *text)
{
    cli_printf(NULL, "%s", text);
}

static bool import_existing_course(GError **error)
{
    if (options.task || options.branch || workflow || options.harness || options.repository ||
        kernel_language)
        return error_set(error, ERROR_USAGE, "--from goes only with --toolchain and --lang");
    import.language = language_current();
    import.report = show_findings;
    g_autoptr(GPtrArray) files = import_course(&import, error);
    g_autofree char *source = g_shell_quote(import.location);
    return files && cli_print("\n", error) && cli_create_files("", files, error) &&
           cli_printf(error,
                      "\nCheck the points, add deadlines to course.json, and then run:\n"
                      "    clgrade batch %s --course course.json --out grades\n",
                      source);
}

bool command_init(Invocation *call, GError **error)
{
    if (!cli_parse(call, error, NULL, entries, NULL))
        return false;
    if (call->argc != 1)
        return error_set(error, ERROR_USAGE,
                         "init takes no operand: it writes into the current folder");
    if (import.location)
        return import_existing_course(error);
    if (import.toolchain)
        return error_set(error, ERROR_USAGE, "--toolchain goes with --from");
    if (options.task && !options.branch && !workflow && !options.harness && !options.repository)
        return write_starter(options.task, kernel_language ?: "opencl", error);
    if (kernel_language)
        return error_set(error, ERROR_USAGE,
                         "--language chooses a starter: give it with --task alone");

    options.kind = workflows_kind(workflow ?: "forks", error);
    options.task = options.task ?: "aplusb";
    options.language = language_current();
    return options.kind && write_course(error);
}
