#include "import/import.h"

#include "base/error.h"
#include "base/text.h"
#include "import/draft.h"
#include "submission/submission.h"
#include "submission/url.h"

enum {
    MANUAL_POINTS = 5,
    MAX_NAME_BYTES = 56,
};

typedef struct {
    const ImportOptions *options;
    ImportSource source;
    cJSON *tasks;
    GPtrArray *files, *names;
} Importer;

static void add_file(const Importer *importer, const char *path, const cJSON *json)
{
    g_autofree char *text = json_print(json, true);
    char *whole = g_strconcat(text, "\n", NULL);
    g_ptr_array_add(importer->files, source_file_new(path, g_bytes_new_take(whole, strlen(whole))));
}

static const char *new_name(const Importer *importer, const TaskBranch *branch, const char *target)
{
    g_autofree char *program = text_replace(target ?: "", "^main_(\\d+_)?", "");
    g_autofree char *whole = g_strconcat(branch->branch->name, target ? "-" : "", program, NULL);
    g_autofree char *cut = g_strndup(whole, MAX_NAME_BYTES);
    g_autofree char *plain = text_replace(cut, "[^A-Za-z0-9_]+", "-");
    const char *stem = text_intern_printf("%s%s", g_ascii_isalnum(*plain) ? "" : "task", plain),
               *name = stem;
    for (int number = 2; text_list_has(importer->names, name); number++)
        name = text_intern_printf("%s-%d", stem, number);
    text_list_add(importer->names, name);
    return name;
}

/* task is NULL for a manual one. */
static void add_entry(const Importer *importer, const TaskBranch *branch, const char *name,
                      const char *task)
{
    cJSON *entry = json_append_object(importer->tasks);
    json_set_string(entry, "name", name);
    json_set_string(entry, "branch", branch->branch->name);
    if (task) {
        json_set_string(entry, "task", task);
    } else {
        json_set_flag(entry, "manual", true);
        json_set_number(entry, "points", MANUAL_POINTS);
    }
}

static bool add_program(const Importer *importer, const TaskBranch *branch,
                        const StarterBuild *build, const StarterProgram *program, GError **error)
{
    const char *name =
        new_name(importer, branch, build->programs.count > 1 ? program->target : NULL);
    g_autoptr(GString) report = g_string_new(NULL);
    g_string_printf(report, "%s: the program %s, from %s (pull requests: %u)\n", name,
                    program->target, program->main->path, branch->pull_count);
    Draft draft = {&importer->source, branch, build, program, name, .report = report};
    const char *task = draft_find_built_in(&draft);
    const bool is_drafted = task || draft_write(&draft, error);
    g_autoptr(cJSON) json = draft.json;
    if (!is_drafted)
        return error_prefix(error, "%s: ", name);
    if (json) {
        add_file(importer, text_intern_printf("tasks/%s/task.json", name), json);
        task = text_intern_printf("./tasks/%s", name);
    }
    add_entry(importer, branch, name, draft.is_manual ? NULL : task);
    importer->options->report(report->str);
    return true;
}

static bool add_branch(const Importer *importer, const TaskBranch *branch, GError **error)
{
    g_auto(StarterBuild) build = programs_find(branch);
    FOR_ITEMS (program, build.programs)
        if (!add_program(importer, branch, &build, program, error))
            return false;
    if (build.programs.count)
        return true;
    const char *name = branch->branch->name;
    if (branch->pull_count)
        add_entry(importer, branch, name = new_name(importer, branch, NULL), NULL);
    importer->options->report(text_intern_printf(
        branch->pull_count ? "%s: a manual task, since no program has OpenCL kernels to write "
                             "(pull requests: %u)\n"
                           : "%s: left out, since it has no kernels to write (pull requests: %u)\n",
        name, branch->pull_count));
    return true;
}

GPtrArray *import_course(const ImportOptions *options, GError **error)
{
    const char *location = url_is_url(options->location)
                               ? options->location
                               : text_keep(g_canonicalize_filename(options->location, NULL));
    g_autoptr(Pulls) pulls = pulls_open(location, NULL, error);
    g_auto(TaskBranches) branches = {0};
    if (!pulls || !branches_survey(pulls, &branches, error))
        return NULL;
    g_auto(GStrv) toolchain = g_strdupv(options->toolchain);
    for (guint i = 0; toolchain && toolchain[i]; i++) {
        g_free(toolchain[i]);
        toolchain[i] = g_canonicalize_filename(options->toolchain[i], NULL);
    }
    g_autoptr(cJSON) course = cJSON_CreateObject();
    json_set_string(course, "language", options->language);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(source_file_free);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const Importer importer = {options,
                               {location, pulls, toolchain, options->grading},
                               json_set(course, "tasks", cJSON_CreateArray()),
                               files,
                               names};
    FOR_ITEMS (branch, branches)
        if (!add_branch(&importer, branch, error))
            return NULL;
    if (!importer.tasks->child)
        return error_set_null(error, ERROR_USAGE,
                              "no branch of %s has pull requests, or a CMakeLists.txt or Makefile "
                              "that builds a program with an unfinished .cl file",
                              options->location);
    add_file(&importer, "course.json", course);
    return g_steal_pointer(&files);
}
