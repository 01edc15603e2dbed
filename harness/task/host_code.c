#include "task/host_code.h"

#include "base/error.h"
#include "task/clgrade_task.h"
#include "task/host_reader.h"
#include "task/starter.h"

/* These are pasted into C. */
static bool check_names(const cJSON *names, GError **error)
{
    bool all_are_names = json_first(names);
    JSON_FOREACH (name, names)
        all_are_names &=
            cJSON_IsString(name) &&
            g_regex_match_simple("^[A-Za-z_]\\w*\\z", name->valuestring, G_REGEX_RAW, 0);
    return !names || all_are_names ||
           error_set(error, ERROR_USAGE, "\"%s\" must hold one name or more, as C spells them",
                     names->string);
}

bool host_code_check(const cJSON *settings, GError **error)
{
    static const JsonField fields[] = {
        {"path", cJSON_String, true},          {"kernels", cJSON_Array, true},
        {"sizes", cJSON_Array, true},          {"buffers", cJSON_Object, true},
        {"geometry", cJSON_String, true},      {"launch", cJSON_String, true},
        {"api_call", cJSON_String, false},     {"other_apis", cJSON_Object, false},
        {"other_objects", cJSON_Array, false}, {0},
    };
    bool is_valid = !settings || json_check_fields(settings, fields, error);
    for (const JsonField *field = fields; is_valid && field->key; field++)
        is_valid =
            field->types == cJSON_String || check_names(json_get(settings, field->key), error);
    if (is_valid && cJSON_GetArraySize(json_get(settings, "sizes")) > CLG_MAX_SIZES)
        is_valid = error_set(error, ERROR_USAGE, "a task has at most %d sizes", CLG_MAX_SIZES);
    if (!is_valid)
        g_prefix_error(error, "in \"host_code\": ");
    return is_valid;
}

/* The program and its headers, which are no part of the submission. */
typedef struct {
    Tree *tree;
    GPtrArray *files;
} Shelf;

static const SourceFile *shelve(const char *path, void *context, GError **error)
{
    Shelf *shelf = context;
    for (guint i = 0; i < shelf->files->len; i++)
        if (g_str_equal(((SourceFile *)shelf->files->pdata[i])->path, path))
            return shelf->files->pdata[i];
    GBytes *bytes = tree_read(shelf->tree, path, SOURCE_MAX_BYTES, error);
    if (!bytes)
        return NULL;
    SourceFile *file = g_memdup2(&(SourceFile){g_strdup(path), bytes}, sizeof *file);
    g_ptr_array_add(shelf->files, file);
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
    const SourceFile launch = {g_strconcat(path, ".launch.c", NULL),
                               write_launch(settings, reading)};
    SourceFile *file = g_memdup2(&launch, sizeof launch);
    g_ptr_array_add(submission->files, file);
    g_autoptr(Tree) nothing = tree_from_memory(g_hash_table_new(g_str_hash, g_str_equal));
    submission->launch = unit_new(file, shelve, &(Shelf){nothing, submission->files}, NULL);
    submission->launch_is_inferred = true;
    g_free(submission->sha256);
    submission->sha256 = source_files_hash(submission->files);
}

void host_code_apply(const Task *task, Tree *tree, Submission *submission)
{
    const cJSON *settings = json_get(task->json, "host_code");
    const bool is_ready = submission->state == SUBMISSION_READY;
    if (!settings || submission->launch || (!is_ready && submission->state != SUBMISSION_MISSING))
        return;
    const char *path = json_string(settings, "path", "");
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(source_file_free);
    g_autoptr(GError) error = NULL;
    Shelf shelf = {tree, files};
    const SourceFile *file = shelve(path, &shelf, &error);
    g_autoptr(Unit) program = file ? unit_new(file, shelve, &shelf, &error) : NULL;
    if (!program) {
        if (error_is(error, ERROR_LIMIT))
            submission_restate(submission, SUBMISSION_UNCLEAR_LAUNCH, g_strdup(path));
        else if (!error_is(error, ERROR_MISSING))
            submission_set_problem(submission, error);
        return;
    }
    g_autoptr(HostReading) reading =
        host_reader_read(settings, program->text->str, program->text->len);
    if (reading->other_api)
        submission_restate(submission, SUBMISSION_UNSUPPORTED, g_strdup(reading->other_api));
    else if (is_ready && !starter_is_untouched(task, submission))
        adopt_launches(settings, program, reading, submission);
}
