#include "task/task_submission.h"

#include "base/error.h"
#include "base/list.h"
#include "submission/path.h"
#include "submission/project.h"
#include "task/host_reader.h"
#include "task/starter.h"

/* The program and its headers, which are no part of the submission. */
typedef struct {
    Tree *tree;
    GPtrArray *files;
} ProgramFiles;

static const SourceFile *read_program_file(const char *path, void *context, GError **error)
{
    ProgramFiles *known_files = context;
    FOR_EACH (const SourceFile, known, known_files->files)
        if (g_str_equal(known->path, path))
            return known;
    GBytes *bytes = tree_read(known_files->tree, path, SOURCE_MAX_BYTES, error);
    if (!bytes)
        return NULL;
    SourceFile *file = source_file_new(path, bytes);
    g_ptr_array_add(known_files->files, file);
    return file;
}

static GBytes *write_launch(const cJSON *settings, const HostReading *reading)
{
    GString *text = g_string_new(
        "#include \"clgrade_plan.h\"\n\n"
        "void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)\n{\n");
    int index = 0;
    JSON_FOREACH (size, json_get(settings, "sizes"))
        g_string_append_printf(text, "    const long long %s = shape->size[%d];\n",
                               size->valuestring, index++);
    index = 0;
    JSON_FOREACH (kernel, json_get(settings, "kernels")) {
        g_string_append_printf(
            text, "    if (shape->variant == %d)\n        clg_launch(plan, \"%s\", %s);\n", index,
            kernel->valuestring, (char *)reading->launches->pdata[index]);
        index++;
    }
    return g_string_free_to_bytes(g_string_append(text, "}\n"));
}

static void adopt_launches(const cJSON *settings, const Unit *program, const HostReading *reading,
                           Submission *submission)
{
    const char *path = program->file->path;
    if (reading->unclear_line) {
        const SourceLine *place = unit_origin(program, reading->unclear_line);
        submission_restate(
            submission, SUBMISSION_UNCLEAR_LAUNCH,
            g_strdup_printf("%s:%d", place ? place->file->path : path, place ? place->line : 1));
        return;
    }
    guint launched = 0;
    for (guint i = 0; i < reading->launches->len; i++)
        launched += reading->launches->pdata[i] != NULL;
    if (launched == 0 && !reading->mentions_launch)
        return;
    if (launched < reading->launches->len) {
        submission_restate(submission, SUBMISSION_UNCLEAR_LAUNCH, g_strdup(path));
        return;
    }
    g_autofree char *name = g_strconcat(path, ".launch.c", NULL);
    SourceFile *file = source_file_new(name, write_launch(settings, reading));
    g_ptr_array_add(submission->files, file);
    g_autoptr(Tree) nothing = tree_from_memory(g_hash_table_new(g_str_hash, g_str_equal));
    submission->launch =
        unit_new(file, read_program_file, &(ProgramFiles){nothing, submission->files}, NULL);
    submission->launch_is_inferred = true;
    g_free(submission->sha256);
    submission->sha256 = source_files_hash(submission->files);
}

/* If the tree holds the task's host program, gives the submission the launch.c that the program
 * amounts to, or else the state that says why it cannot be graded. */
static void read_host_code(const Task *task, Tree *tree, Submission *submission)
{
    const cJSON *settings = json_get(task->json, "host_code");
    const bool is_ready = submission->state == SUBMISSION_READY;
    if (!settings || submission->launch || (!is_ready && submission->state != SUBMISSION_MISSING))
        return;
    const char *path = json_string(settings, "path", "");
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(source_file_free);
    g_autoptr(GError) error = NULL;
    ProgramFiles known_files = {tree, files};
    const SourceFile *file = read_program_file(path, &known_files, &error);
    g_autoptr(Unit) program = file ? unit_new(file, read_program_file, &known_files, &error) : NULL;
    if (!program) {
        if (error_is(error, ERROR_LIMIT))
            submission_restate(submission, SUBMISSION_UNCLEAR_LAUNCH, g_strdup(path));
        else if (!error_is(error, ERROR_MISSING))
            submission_set_problem(submission, error);
        return;
    }
    if (is_ready && path_is_cuda(((const SourceFile *)submission->files->pdata[0])->path)) {
        submission_restate(submission, SUBMISSION_UNSUPPORTED, g_strdup("CUDA"));
        return;
    }
    g_autoptr(HostReading) reading =
        host_reader_read(settings, program->text->str, program->text->len);
    if (reading->other_api)
        submission_restate(submission, SUBMISSION_UNSUPPORTED, g_strdup(reading->other_api));
    else if (is_ready && !starter_is_untouched(task, submission))
        adopt_launches(settings, program, reading, submission);
}

Submission *task_submission(const Task *task, const char *id, Tree *tree, GStrv paths)
{
    Submission *submission = submission_from_tree(id, tree, (const char *const *)paths);
    read_host_code(task, tree, submission);
    if (!task->host)
        return submission;
    submission_add_project(submission, tree);
    g_autoptr(Tree) unwrapped = project_unwrap(tree, submission, paths[0]);
    if (unwrapped) {
        submission_free(submission);
        return task_submission(task, id, unwrapped, paths);
    }
    /* Comments quote these, and the report shows them. */
    FOR_EACH (const SourceFile, file, submission->project) {
        if (host_settings_is_library(task->host, file->path) || !project_is_source(file->path) ||
            g_bytes_get_size(file->bytes) > SOURCE_MAX_BYTES ||
            submission_file(submission, file->path))
            continue;
        g_ptr_array_add(submission->files, source_file_new(file->path, g_bytes_ref(file->bytes)));
    }
    return submission;
}
