#include "authoring/trials.h"

#include <math.h>
#include <string.h>

#include "authoring/mutants.h"
#include "authoring/scaffold.h"
#include "base/error.h"
#include "base/file.h"
#include "base/list.h"
#include "base/text.h"
#include "course/table.h"
#include "submission/path.h"
#include "task/task_submission.h"

static const char harmless_mark[] = "harmless mutant";

static void trial_free(void *data)
{
    Trial *trial = data;
    submission_free(trial->submission);
    cJSON_Delete(trial->stated);
    cJSON_Delete(trial->result);
    g_free(trial);
}

/* Takes the submission, and returns the trial's `stated` to be filled in. */
static cJSON *add_trial(GPtrArray *trials, TrialKind kind, const char *label,
                        Submission *submission)
{
    const Trial trial = {kind, text_intern_path(label), submission, cJSON_CreateObject(), NULL};
    g_ptr_array_add(trials, g_memdup2(&trial, sizeof trial));
    return trial.stated;
}

static void add_reference(GPtrArray *trials, const Task *task, TrialKind kind, const char *name)
{
    const char *path = file_join(task->reference_folder, name);
    json_set_string(
        add_trial(trials, kind, name, submission_from_file(name, path, (const char *[]){NULL})),
        "verdict", "accepted");
}

/* An untouched starter is never run, so it gets an edit that does no work. */
static bool add_starter(GPtrArray *trials, const Task *task, GError **error)
{
    g_autoptr(GPtrArray) files = scaffold_starter(task, false, error);
    if (!files)
        return false;
    g_autoptr(Tree) tree = tree_new_in_memory();
    for (guint i = 0; i < files->len; i++) {
        const SourceFile *file = files->pdata[i];
        GString *text =
            g_string_new_len(g_bytes_get_data(file->bytes, NULL), g_bytes_get_size(file->bytes));
        if (g_strv_contains((const char *const *)task->paths, file->path))
            g_string_append_printf(text, "\ntypedef int clgrade_edit_%u;\n", i);
        tree_put(tree, file->path, g_string_free_to_bytes(text), NULL);
    }
    Submission *submission =
        submission_from_tree("starter", tree, (const char *const *)task->paths);
    json_set_string(add_trial(trials, TRIAL_STATED, "the starter", submission), "score", "0");
    return submission->state == SUBMISSION_READY ||
           error_set(error, ERROR_USAGE, "%s/starter: %s", task->folder, submission->problem);
}

static void add_mutants(GPtrArray *trials, const Unit *plain)
{
    g_autoptr(GBytes) idle = mutants_do_nothing(plain->text);
    cJSON *stated = add_trial(trials, TRIAL_STATED, "a kernel that does nothing",
                              submission_from_bytes("idle", "idle.cl", idle));
    json_set_string(stated, "verdict", "wrong_answer");
    json_set_string(stated, "score", "0");

    g_autoptr(GArray) mutants = mutants_make(plain->text);
    FOR_VALUES (const Mutant, mutant, mutants) {
        const SourceLine *place = unit_origin(plain, mutant->line) ?: &(SourceLine){plain->file, 1};
        g_autofree char *line = source_file_line(place->file, place->line);
        g_autofree char *line_above = source_file_line(place->file, place->line - 1);
        const bool is_harmless =
            strstr(line ?: "", harmless_mark) || strstr(line_above ?: "", harmless_mark);
        g_autofree char *label = g_strdup_printf("%s:%d, %s: %s", place->file->path, place->line,
                                                 mutant->kind, mutant->change);
        g_autoptr(GBytes) text = g_bytes_new_static(mutant->text, strlen(mutant->text));
        add_trial(trials, is_harmless ? TRIAL_HARMLESS_MUTANT : TRIAL_MUTANT, label,
                  submission_from_bytes("mutant", "mutant.cl", text));
    }
}

GPtrArray *trials_of_kernels(const Task *task, GError **error)
{
    g_autoptr(GPtrArray) trials = g_ptr_array_new_with_free_func(trial_free);
    add_reference(trials, task, TRIAL_PLAIN, "plain.cl");
    const Submission *plain = ((const Trial *)trials->pdata[0])->submission;
    if (plain->state != SUBMISSION_READY || plain->launch)
        return error_set_null(error, ERROR_USAGE, "%s/plain.cl: %s", task->reference_folder,
                              plain->problem
                                  ?: "it must run on the default plan, with no launch file");
    if (task_has_tuned(task))
        add_reference(trials, task, TRIAL_STATED, "tuned.cl");
    const char *starter = task_starter_folder(task, false);
    if ((!task->host || g_file_test(starter, G_FILE_TEST_EXISTS)) &&
        !add_starter(trials, task, error))
        return NULL;
    add_mutants(trials, plain->units->pdata[0]);
    return g_steal_pointer(&trials);
}

static double stated_number(const cJSON *stated, const char *key)
{
    g_autofree char *text = g_strdelimit(g_strdup(json_string(stated, key, "")), ",", '.');
    char *end = NULL;
    const double number = g_ascii_strtod(text, &end);
    return end > text && !*end ? number : NAN;
}

static bool add_example(GPtrArray *trials, const Task *task, const cJSON *row, GError **error)
{
    const char *name = json_string(row, "file", "");
    const char *path = file_join(task->examples_folder, name);
    if (!*name || !g_file_test(path, G_FILE_TEST_EXISTS))
        return table_refuse(row, error, "there is no example \"%s\"", name);
    g_autoptr(Tree) tree = tree_open_folder(path, NULL);
    cJSON *stated = add_trial(trials, TRIAL_STATED, name,
                              tree ? task_submission(task, name, tree, task->paths)
                                   : submission_from_file(name, path, (const char *[]){NULL}));
    static const char *const keys[] = {"verdict", "rule", "score", "at_line"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *cell = g_ascii_strdown(json_string(row, keys[i], "-"), -1);
        if (g_str_equal(cell, "-"))
            continue;
        json_set_string(stated, keys[i], cell);
        if (i >= 2 && isnan(stated_number(stated, keys[i])))
            return table_refuse(row, error, "\"%s\" is not a number", cell);
    }
    return stated->child || table_refuse(row, error, "nothing is expected of %s", name);
}

static gboolean has_label(const void *trial, const void *name)
{
    return g_str_equal(((const Trial *)trial)->label, name);
}

GPtrArray *trials_of_examples(const Task *task, GError **error)
{
    static const TableColumn columns[] = {
        {"file", "|file|", TABLE_TEXT},    {"verdict", "|verdict|", TABLE_TEXT},
        {"score", "|score|", TABLE_TEXT},  {"rule", "|rule|", TABLE_TEXT},
        {"at_line", "|line|", TABLE_TEXT}, {0}};
    const char *path = file_join(task->examples_folder, "expected.tsv");
    g_autoptr(GPtrArray) trials = g_ptr_array_new_with_free_func(trial_free);
    const bool has_table = g_file_test(path, G_FILE_TEST_EXISTS);
    g_autoptr(cJSON) rows = has_table ? table_load(path, columns, error) : NULL;
    if (has_table && !rows)
        return NULL;
    JSON_FOREACH (row, rows)
        if (!add_example(trials, task, row, error))
            return error_prefix_null(error, "%s: ", path);
    g_autoptr(GPtrArray) names = file_list(task->examples_folder);
    FOR_EACH (const char, name, names)
        if (path_is_opencl_or_cuda(name) &&
            !g_ptr_array_find_with_equal_func(trials, name, has_label, NULL))
            return error_set_null(error, ERROR_USAGE, "%s has no row for %s", path, name);
    return g_steal_pointer(&trials);
}

static bool has_stated_comment(const Trial *trial)
{
    const char *rule = json_string(trial->stated, "rule", NULL);
    const double line = stated_number(trial->stated, "at_line");
    JSON_FOREACH (comment, json_get(trial->result, "comments"))
        if ((!rule || json_string_is(comment, "rule", rule)) &&
            (isnan(line) || json_number(comment, "line", 0) == line))
            return true;
    return !rule && isnan(line);
}

bool trial_is_mutant(const Trial *trial)
{
    return trial->kind == TRIAL_MUTANT || trial->kind == TRIAL_HARMLESS_MUTANT;
}

const char *trial_unmet_expectation(const Trial *trial)
{
    const char *verdict = json_string(trial->result, "verdict", "");
    if (trial_is_mutant(trial)) {
        static const char *const caught[] = {"wrong_answer", "unsafe",      "crashed", "timeout",
                                             "over_limit",   "build_error", NULL};
        return g_strv_contains(caught, verdict) ? NULL : "wrong_answer or unsafe";
    }
    const char *wanted = json_string(trial->stated, "verdict", verdict);
    const double score = stated_number(trial->stated, "score");
    if (!g_str_equal(verdict, wanted))
        return text_intern(wanted);
    if (!isnan(score) && json_number(trial->result, "score", -1) != score)
        return text_intern_printf("a score of %g", score);
    if (!has_stated_comment(trial))
        return text_intern_printf("a comment with rule %s at line %s",
                                  json_string(trial->stated, "rule", "-"),
                                  json_string(trial->stated, "at_line", "-"));
    return NULL;
}
