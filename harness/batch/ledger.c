#include "batch/ledger.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

#include "base/error.h"
#include "base/file.h"
#include "batch/students.h"
#include "source/submission.h"

enum {
    LEDGER_FILE_MAX_BYTES = 256 << 20
};

#define UNFINISHED ".unfinished"

struct Ledger {
    char *folder, *unfinished;
    int lock;
    bool is_marked_unfinished;
    cJSON *index;
    GHashTable *attempts; /* "TASK/ID" -> LedgerAttempt. */
};

static void attempt_free(void *data)
{
    LedgerAttempt *attempt = data;
    cJSON_Delete(attempt->result);
    g_ptr_array_unref(attempt->files);
    g_free(attempt);
}

static bool take_lock(Ledger *ledger, GError **error)
{
    g_autofree char *path = g_build_filename(ledger->folder, ".lock", NULL);
    if (g_mkdir_with_parents(ledger->folder, 0777) == 0)
        ledger->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (ledger->lock < 0)
        return error_from_errno(error, "cannot write to %s", ledger->folder);
    if (flock(ledger->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    fprintf(stderr, "Waiting for another clgrade to finish with this results folder.\n");
    return TEMP_FAILURE_RETRY(flock(ledger->lock, LOCK_EX)) == 0 ||
           error_from_errno(error, "cannot lock %s", path);
}

Ledger *ledger_open(const char *folder, GError **error)
{
    g_autoptr(Ledger) ledger = g_new0(Ledger, 1);
    ledger->folder = g_strdup(folder);
    ledger->unfinished = g_build_filename(folder, UNFINISHED, NULL);
    ledger->lock = -1;
    ledger->attempts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, attempt_free);
    if (!take_lock(ledger, error))
        return NULL;
    g_autofree char *path = g_build_filename(folder, "class.json", NULL);
    g_autoptr(GError) cause = NULL;
    ledger->index = json_load(path, LEDGER_FILE_MAX_BYTES, &cause);
    if (!ledger->index && !error_is(cause, ERROR_MISSING))
        fprintf(stderr, "class.json is damaged, so this folder has forgotten its --course, its "
                        "--roster and its other tasks. Grade those again.\n");
    return g_steal_pointer(&ledger);
}

const char *ledger_folder(const Ledger *ledger)
{
    return ledger->folder;
}

const cJSON *ledger_index(const Ledger *ledger)
{
    return ledger->index;
}

bool ledger_is_finished(const char *folder)
{
    g_autofree char *index = g_build_filename(folder, "class.json", NULL);
    g_autofree char *unfinished = g_build_filename(folder, UNFINISHED, NULL);
    return g_file_test(index, G_FILE_TEST_EXISTS) && !g_file_test(unfinished, G_FILE_TEST_EXISTS);
}

cJSON *ledger_encode(GBytes *bytes)
{
    g_autofree char *text = g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    return cJSON_CreateString(text);
}

GBytes *ledger_decode(const cJSON *string)
{
    gsize size = 0;
    guchar *data = g_base64_decode(cJSON_IsString(string) ? string->valuestring : "", &size);
    return g_bytes_new_take(data, size);
}

static char *path_of(const Ledger *ledger, const char *shelf, const char *task, const char *id)
{
    return g_strdup_printf("%s/%s/%s/%s.json", ledger->folder, shelf, task, id);
}

static bool update_json(const char *path, const cJSON *json, GError **error)
{
    g_autofree char *text = json_print(json, true);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    return file_update(path, line, strlen(line), error);
}

static LedgerAttempt *keep(Ledger *ledger, const char *task, const char *id, cJSON *result,
                           GPtrArray *files)
{
    LedgerAttempt *attempt = g_new(LedgerAttempt, 1);
    *attempt = (LedgerAttempt){result, g_ptr_array_ref(files)};
    g_hash_table_replace(ledger->attempts, g_strconcat(task, "/", id, NULL), attempt);
    return attempt;
}

static bool retire(const Ledger *ledger, const char *task, const char *id, GError **error)
{
    g_autofree char *sources = path_of(ledger, "sources", task, id);
    g_autofree char *from = path_of(ledger, "results", task, id);
    g_autofree char *to = path_of(ledger, "removed", task, id);
    g_autofree char *folder = g_path_get_dirname(to);
    if (g_mkdir_with_parents(folder, 0777) != 0 || rename(from, to) != 0)
        return error_from_errno(error, "cannot move %s to %s", from, folder);
    unlink(sources);
    return true;
}

/* A repository that is out of reach today may never come back, so its last score is kept. */
static bool would_erase_score(const char *path, const cJSON *result)
{
    g_autoptr(cJSON) earlier =
        json_get(result, "earned") ? NULL : json_load(path, LEDGER_FILE_MAX_BYTES, NULL);
    return json_get(earlier, "earned") != NULL;
}

bool ledger_save(Ledger *ledger, const char *task, const char *id, cJSON *result, GPtrArray *files,
                 GError **error)
{
    keep(ledger, task, id, result, files);
    if (!ledger->is_marked_unfinished && !file_update(ledger->unfinished, "", 0, error))
        return false;
    ledger->is_marked_unfinished = true;
    g_autoptr(cJSON) sources = cJSON_CreateArray();
    for (guint i = 0; i < files->len; i++) {
        const SourceFile *file = files->pdata[i];
        cJSON *item = json_append_object(sources);
        json_set_string(item, "path", file->path);
        json_set(item, "base64", ledger_encode(file->bytes));
    }
    g_autofree char *sources_path = path_of(ledger, "sources", task, id);
    g_autofree char *result_path = path_of(ledger, "results", task, id);
    if (would_erase_score(result_path, result) && !retire(ledger, task, id, error))
        return false;
    return update_json(sources_path, sources, error) && update_json(result_path, result, error);
}

const LedgerAttempt *ledger_attempt(Ledger *ledger, const char *task, const char *id,
                                    GError **error)
{
    g_autofree char *key = g_strconcat(task, "/", id, NULL);
    const LedgerAttempt *known = g_hash_table_lookup(ledger->attempts, key);
    if (known)
        return known;
    if (strchr(task, '/') || *task == '.' || strchr(id, '/')) {
        error_set(error, ERROR_USAGE, "%s/class.json is damaged", ledger->folder);
        return NULL;
    }
    g_autofree char *sources_path = path_of(ledger, "sources", task, id);
    g_autofree char *result_path = path_of(ledger, "results", task, id);
    cJSON *result = json_load(result_path, LEDGER_FILE_MAX_BYTES, error);
    if (!result)
        return NULL;
    /* Without its sources, the report still has the grade. */
    g_autoptr(cJSON) sources = json_load(sources_path, LEDGER_FILE_MAX_BYTES, NULL);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(source_file_free);
    JSON_FOREACH (item, sources)
        g_ptr_array_add(files, source_file_new(json_string(item, "path", ""),
                                               ledger_decode(json_get(item, "base64"))));
    return keep(ledger, task, id, result, files);
}

/* A write that was killed leaves NAME.json.XXXXXX. */
static void remove_half_written(const char *folder)
{
    g_autoptr(GPtrArray) names = file_list(folder);
    for (guint i = 0; i < names->len; i++)
        if (g_pattern_match_simple("*.json.??????", names->pdata[i]) &&
            !g_str_has_suffix(names->pdata[i], ".json")) {
            g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
            unlink(path);
        }
}

static bool tidy_task(const Ledger *ledger, const char *task, GPtrArray *removed, GError **error)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    JSON_FOREACH (student, json_get(ledger->index, "students"))
        JSON_FOREACH (id, student_attempts(student, task))
            g_hash_table_add(listed, id->valuestring);
    g_autofree char *results = g_build_filename(ledger->folder, "results", task, NULL);
    g_autofree char *sources = g_build_filename(ledger->folder, "sources", task, NULL);
    remove_half_written(results);
    remove_half_written(sources);
    g_autoptr(GPtrArray) names = file_list(results);
    for (guint i = 0; i < names->len; i++) {
        char *id = names->pdata[i];
        if (!g_str_has_suffix(id, ".json"))
            continue;
        *strrchr(id, '.') = '\0';
        if (g_hash_table_contains(listed, id))
            continue;
        if (!retire(ledger, task, id, error))
            return false;
        g_ptr_array_add(removed, g_strconcat(task, "/", id, NULL));
    }
    return true;
}

bool ledger_finish(Ledger *ledger, cJSON *index, GPtrArray *removed, GError **error)
{
    cJSON_Delete(ledger->index);
    ledger->index = index;
    g_autofree char *path = g_build_filename(ledger->folder, "class.json", NULL);
    if (!update_json(path, index, error))
        return false;
    JSON_FOREACH (task, json_get(index, "tasks"))
        if (!tidy_task(ledger, json_string(task, "name", ""), removed, error))
            return false;
    unlink(ledger->unfinished);
    ledger->is_marked_unfinished = false;
    return true;
}

void ledger_free(Ledger *ledger)
{
    g_hash_table_unref(ledger->attempts);
    cJSON_Delete(ledger->index);
    if (ledger->lock >= 0)
        close(ledger->lock);
    g_free(ledger->unfinished);
    g_free(ledger->folder);
    g_free(ledger);
}
