#include "batch/ledger.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "base/error.h"
#include "base/file.h"
#include "batch/students.h"
#include "submission/submission.h"

enum {
    LEDGER_FILE_MAX_BYTES = 256 << 20,
    MAX_OLDER_RESULTS = 100000,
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
        fprintf(stderr, "class.json is damaged, so this folder has forgotten its --course and its "
                        "--roster. Give those again.\n");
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

static char *as_text(const cJSON *json)
{
    g_autofree char *text = json_print(json, true);
    return g_strconcat(text, "\n", NULL);
}

static bool update_json(const char *path, const cJSON *json, GError **error)
{
    g_autofree char *text = as_text(json);
    return file_update(path, text, strlen(text), error);
}

static const LedgerAttempt *hold(Ledger *ledger, const char *task, const char *id,
                                 LedgerAttempt *attempt)
{
    g_hash_table_replace(ledger->attempts, g_strconcat(task, "/", id, NULL), attempt);
    return attempt;
}

static LedgerAttempt *attempt_new(cJSON *result, GPtrArray *files)
{
    LedgerAttempt *attempt = g_new(LedgerAttempt, 1);
    *attempt = (LedgerAttempt){result, g_ptr_array_ref(files)};
    return attempt;
}

void ledger_hold(Ledger *ledger, const char *task, const char *id, cJSON *result, GPtrArray *files)
{
    hold(ledger, task, id, attempt_new(result, files));
}

static LedgerAttempt *load_attempt(const char *result_path, const char *sources_path,
                                   GError **error)
{
    g_autoptr(cJSON) result = json_load(result_path, LEDGER_FILE_MAX_BYTES, error);
    if (!result)
        return NULL;
    if (!cJSON_IsObject(json_get(result, "submission")) ||
        !cJSON_IsArray(json_get(result, "comments"))) {
        error_set(error, ERROR_UNUSABLE, "%s is not a result", result_path);
        return NULL;
    }
    /* Without its sources, the report still has the grade. */
    g_autoptr(cJSON) sources = json_load(sources_path, LEDGER_FILE_MAX_BYTES, NULL);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(source_file_free);
    JSON_FOREACH (item, sources)
        g_ptr_array_add(files, source_file_new(json_string(item, "path", ""),
                                               ledger_decode(json_get(item, "base64"))));
    return attempt_new(g_steal_pointer(&result), files);
}

/* Number 0 is the latest, and the others count up from the oldest. */
static char *removed_path(const Ledger *ledger, const char *task, const char *id, int number,
                          const char *extension)
{
    return number ? g_strdup_printf("%s/removed/%s/%s.older/%d.%s", ledger->folder, task, id,
                                    number, extension)
                  : g_strdup_printf("%s/removed/%s/%s.%s", ledger->folder, task, id, extension);
}

static int count_older(const Ledger *ledger, const char *task, const char *id)
{
    g_autofree char *first = removed_path(ledger, task, id, 1, "json");
    g_autofree char *folder = g_path_get_dirname(first);
    g_autoptr(GPtrArray) names = file_list(folder);
    int count = 0;
    for (guint i = 0; i < names->len; i++)
        count = MAX(count, (int)CLAMP(strtol(names->pdata[i], NULL, 10), 0, MAX_OLDER_RESULTS));
    return count;
}

/* A file that is not there is copied as an empty one. */
static bool copy_file(const char *from, const char *to, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) bytes = file_read(from, LEDGER_FILE_MAX_BYTES, &cause);
    if (!bytes && !error_is(cause, ERROR_MISSING))
        return error_set(error, ERROR_MACHINE, "%s", cause->message);
    return file_update(to, bytes ? g_bytes_get_data(bytes, NULL) : "",
                       bytes ? g_bytes_get_size(bytes) : 0, error);
}

/* Copies a result and its sources into removed/, where nothing is ever overwritten. All versions of
 * a submission go under its own id. */
static bool put_aside(const Ledger *ledger, const char *task, const char *id, GError **error)
{
    g_autofree char *result_path = path_of(ledger, "results", task, id);
    g_autofree char *sources_path = path_of(ledger, "sources", task, id);
    g_autoptr(cJSON) result = json_load(result_path, LEDGER_FILE_MAX_BYTES, NULL);
    const char *name = json_string(json_get(result, "submission"), "version_of", id);
    name = strchr(name, '/') ? id : name;
    g_autofree char *latest = removed_path(ledger, task, name, 0, "json");
    g_autofree char *latest_sources = removed_path(ledger, task, name, 0, "sources");
    g_autoptr(cJSON) before = json_load(latest, LEDGER_FILE_MAX_BYTES, NULL);
    if (g_file_test(latest, G_FILE_TEST_EXISTS) && !cJSON_Compare(before, result, true)) {
        const int number = count_older(ledger, task, name) + 1;
        g_autofree char *older = removed_path(ledger, task, name, number, "json");
        g_autofree char *older_sources = removed_path(ledger, task, name, number, "sources");
        if (!copy_file(latest_sources, older_sources, error) || !copy_file(latest, older, error))
            return false;
    }
    return copy_file(sources_path, latest_sources, error) && copy_file(result_path, latest, error);
}

GPtrArray *ledger_replaced(const Ledger *ledger, const char *task, const char *id)
{
    GPtrArray *attempts = g_ptr_array_new_with_free_func(attempt_free);
    const int older = count_older(ledger, task, id);
    for (int i = 1; i <= older + 1; i++) {
        g_autofree char *result = removed_path(ledger, task, id, i > older ? 0 : i, "json");
        g_autofree char *sources = removed_path(ledger, task, id, i > older ? 0 : i, "sources");
        LedgerAttempt *attempt = load_attempt(result, sources, NULL);
        if (attempt)
            g_ptr_array_add(attempts, attempt);
    }
    return attempts;
}

static bool differs_in(const cJSON *left, const cJSON *right, const char *key)
{
    const cJSON *values[] = {json_get(left, key), json_get(right, key)};
    return (values[0] || values[1]) && !cJSON_Compare(values[0], values[1], true);
}

/* Whether it holds a grade or some work that the new result does not. */
static bool is_worth_keeping(const cJSON *earlier, const cJSON *result)
{
    const cJSON *facts[] = {json_get(earlier, "submission"), json_get(result, "submission")};
    if (json_get(facts[0], "sha256") &&
        (differs_in(facts[0], facts[1], "sha256") || differs_in(facts[0], facts[1], "commit")))
        return true;
    return json_get(earlier, "score") &&
           (differs_in(earlier, result, "score") || differs_in(earlier, result, "earned") ||
            differs_in(earlier, result, "verdict"));
}

bool ledger_write(Ledger *ledger, const char *task, const char *id, GError **error)
{
    const LedgerAttempt *attempt = ledger_attempt(ledger, task, id, error);
    if (!attempt ||
        (!ledger->is_marked_unfinished && !file_update(ledger->unfinished, "", 0, error)))
        return false;
    ledger->is_marked_unfinished = true;
    g_autoptr(cJSON) sources = cJSON_CreateArray();
    for (guint i = 0; i < attempt->files->len; i++) {
        const SourceFile *file = attempt->files->pdata[i];
        cJSON *item = json_append_object(sources);
        json_set_string(item, "path", file->path);
        json_set(item, "base64", ledger_encode(file->bytes));
    }
    g_autofree char *sources_path = path_of(ledger, "sources", task, id);
    g_autofree char *result_path = path_of(ledger, "results", task, id);
    g_autofree char *text = as_text(attempt->result);
    g_autoptr(GBytes) before = file_read(result_path, LEDGER_FILE_MAX_BYTES, NULL);
    if (before && g_str_equal(g_bytes_get_data(before, NULL), text))
        return update_json(sources_path, sources, error);
    g_autoptr(cJSON) earlier =
        before ? json_parse(g_bytes_get_data(before, NULL), g_bytes_get_size(before), NULL) : NULL;
    return (!is_worth_keeping(earlier, attempt->result) || put_aside(ledger, task, id, error)) &&
           update_json(sources_path, sources, error) &&
           file_write(result_path, text, strlen(text), error);
}

bool ledger_save(Ledger *ledger, const char *task, const char *id, cJSON *result, GPtrArray *files,
                 GError **error)
{
    ledger_hold(ledger, task, id, result, files);
    return ledger_write(ledger, task, id, error);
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
    LedgerAttempt *attempt = load_attempt(result_path, sources_path, error);
    return attempt ? hold(ledger, task, id, attempt) : NULL;
}

GPtrArray *ledger_list(const Ledger *ledger, const char *task)
{
    g_autofree char *folder = g_build_filename(ledger->folder, "results", task, NULL);
    g_autoptr(GPtrArray) names = file_list(folder);
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (g_str_has_suffix(name, ".json"))
            g_ptr_array_add(ids, g_strndup(name, strlen(name) - strlen(".json")));
    }
    return ids;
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
    g_autoptr(GPtrArray) ids = ledger_list(ledger, task);
    for (guint i = 0; i < ids->len; i++) {
        const char *id = ids->pdata[i];
        if (g_hash_table_contains(listed, id))
            continue;
        g_autofree char *result_path = path_of(ledger, "results", task, id);
        g_autofree char *sources_path = path_of(ledger, "sources", task, id);
        if (!put_aside(ledger, task, id, error))
            return false;
        if (unlink(result_path) != 0)
            return error_from_errno(error, "cannot remove %s", result_path);
        unlink(sources_path);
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
