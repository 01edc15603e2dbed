#include "batch/results_folder.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "base/error.h"
#include "base/file.h"
#include "base/list.h"
#include "base/text.h"

enum {
    FILE_MAX_BYTES = 256 << 20,
    MAX_OLDER_RESULTS = 100000,
};

#define UNFINISHED ".unfinished"

struct ResultsFolder {
    const char *path, *unfinished;
    int lock;
    bool is_marked_unfinished;
    GHashTable *attempts; /* "TASK/ID" -> Attempt. */
};

static bool take_lock(ResultsFolder *folder, GError **error)
{
    const char *path = file_join(folder->path, ".lock");
    if (g_mkdir_with_parents(folder->path, 0777) == 0)
        folder->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (folder->lock < 0)
        return error_from_errno(error, "cannot write to %s", folder->path);
    if (flock(folder->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    fprintf(stderr, "Waiting for another clgrade to finish with this results folder.\n");
    return TEMP_FAILURE_RETRY(flock(folder->lock, LOCK_EX)) == 0 ||
           error_from_errno(error, "cannot lock %s", path);
}

ResultsFolder *results_open(const char *path, GError **error)
{
    g_autoptr(ResultsFolder) folder = g_new0(ResultsFolder, 1);
    folder->path = text_intern_path(path);
    folder->unfinished = file_join(path, UNFINISHED);
    folder->lock = -1;
    folder->attempts = text_table_new(attempt_free);
    return take_lock(folder, error) ? g_steal_pointer(&folder) : NULL;
}

/* Both paths are absolute. */
static char *path_from(const char *folder, const char *path)
{
    g_auto(GStrv) from = g_strsplit(folder, "/", -1);
    g_auto(GStrv) to = g_strsplit(path, "/", -1);
    size_t shared = 0;
    while (from[shared] && to[shared] && g_str_equal(from[shared], to[shared]))
        shared++;
    GString *relative = g_string_new(".");
    for (char **part = from + shared; *part; part++)
        g_string_append(relative, "/..");
    for (char **part = to + shared; *part; part++)
        g_string_append_printf(relative, "/%s", *part);
    return g_string_free(relative, false);
}

static const char *existing(const char *folder, const char *relative)
{
    const char *path = file_absolute(relative, folder);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? path : NULL;
}

/* Where a file is today, now that the folder has moved from was_at. When the index does not say
 * where it was, that is the longest end of the path that exists beside the folder or in it. */
static const char *find_moved(const char *folder, const char *was_at, const char *path)
{
    if (!path)
        return NULL;
    g_autofree char *relative = was_at ? path_from(was_at, path) : g_strdup(path);
    const char *found = existing(folder, relative);
    for (const char *slash = strchr(path, '/'); !was_at && slash && !found;
         slash = strchr(slash + 1, '/'))
        found = existing(file_folder(folder), slash + 1) ?: existing(folder, slash + 1);
    return found ?: path;
}

Index *results_load_index(const ResultsFolder *folder)
{
    const char *absolute = file_absolute(folder->path, NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) json =
        json_load(file_join(folder->path, "class.json"), FILE_MAX_BYTES, &cause);
    if (!json && !error_is(cause, ERROR_MISSING))
        fprintf(stderr, "class.json is damaged, so this folder has forgotten its --course and its "
                        "--roster. Give those again.\n");
    if (!json)
        return NULL;
    Index *index = index_from_json(json);
    index->course = find_moved(absolute, index->folder, index->course);
    index->roster = find_moved(absolute, index->folder, index->roster);
    return index;
}

static void recover_task(ResultsFolder *folder, const char *name, Index *index)
{
    g_autoptr(GPtrArray) ids = results_list(folder->path, name);
    FOR_EACH (const char, id, ids) {
        const Attempt *attempt = results_get(folder, name, id, NULL);
        if (!attempt || !json_get(attempt->result, "student"))
            continue;
        FolderTask *task = index_task(index, name) ?: index_add_task(index, name);
        task->students = task->students ?: g_ptr_array_ref(index->students);
        task->points = json_number(attempt->result, "max_score", 0);
        task->course = FROM_OTHER_COURSE;
        /* The run that saved these may have been stopped before it came to the others. */
        task->is_partial = true;
        Student *student = student_from_json(json_get(attempt->result, "student"));
        g_ptr_array_add(index->students, student);
        Grade *grade = student_open_grade(student, name);
        text_list_add(grade->attempts, id);
        grade->is_overridden = json_flag(attempt->result, "overridden");
        grade->score = json_number(attempt->result, "score", 0);
    }
}

Index *results_recover_index(ResultsFolder *folder)
{
    g_autoptr(Index) index = index_new();
    index->students = g_ptr_array_new_with_free_func(student_free);
    g_autoptr(GPtrArray) names = file_list(file_join(folder->path, "results"));
    FOR_EACH (const char, name, names)
        recover_task(folder, name, index);
    return index->tasks->len ? g_steal_pointer(&index) : NULL;
}

bool results_are_finished(const char *path)
{
    return g_file_test(file_join(path, "class.json"), G_FILE_TEST_EXISTS) &&
           !g_file_test(file_join(path, UNFINISHED), G_FILE_TEST_EXISTS);
}

/* Where an attempt is kept. The paths are interned. */
typedef struct {
    const char *result, *sources;
} Files;

static Files current_files(const ResultsFolder *folder, const char *task, const char *id)
{
    const char *name = text_keep(g_strconcat(task, "/", id, ".json", NULL));
    return (Files){file_join(folder->path, "results", name),
                   file_join(folder->path, "sources", name)};
}

void results_put(ResultsFolder *folder, const char *task, const char *id, Attempt *attempt)
{
    g_hash_table_replace(folder->attempts, g_strconcat(task, "/", id, NULL), attempt);
}

static Attempt *load_attempt(Files paths, GError **error)
{
    g_autoptr(cJSON) result = json_load(paths.result, FILE_MAX_BYTES, error);
    if (!result)
        return NULL;
    if (!cJSON_IsObject(json_get(result, "submission")) ||
        !cJSON_IsArray(json_get(result, "comments")))
        return error_set_null(error, ERROR_UNUSABLE, "%s is not a result", paths.result);
    /* Without its sources, the report still has the grade. */
    g_autoptr(cJSON) sources = json_load(paths.sources, FILE_MAX_BYTES, NULL);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(source_file_free);
    JSON_FOREACH (item, sources)
        g_ptr_array_add(files, source_file_new(json_string(item, "path", ""),
                                               text_from_base64(json_string(item, "base64", ""))));
    return attempt_new(g_steal_pointer(&result), files);
}

/* Number 0 is the latest, and the others count up from the oldest. */
static Files removed_files(const ResultsFolder *folder, const char *task, const char *id,
                           int number)
{
    g_autofree char *stem =
        number ? g_strdup_printf("%s/removed/%s/%s.older/%d", folder->path, task, id, number)
               : g_strdup_printf("%s/removed/%s/%s", folder->path, task, id);
    return (Files){text_keep(g_strconcat(stem, ".json", NULL)),
                   text_keep(g_strconcat(stem, ".sources", NULL))};
}

static int count_older(const ResultsFolder *folder, const char *task, const char *id)
{
    g_autoptr(GPtrArray) names = file_list(file_folder(removed_files(folder, task, id, 1).result));
    int count = 0;
    FOR_EACH (const char, name, names)
        count = MAX(count, (int)CLAMP(strtol(name, NULL, 10), 0, MAX_OLDER_RESULTS));
    return count;
}

/* A file that is not there is copied as an empty one. */
static bool copy_file(const char *from, const char *to, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) bytes = file_read(from, FILE_MAX_BYTES, &cause);
    if (!bytes && !error_is(cause, ERROR_MISSING))
        return error_set(error, ERROR_MACHINE, "%s", cause->message);
    return file_update(to, bytes ? g_bytes_get_data(bytes, NULL) : "",
                       bytes ? g_bytes_get_size(bytes) : 0, error);
}

/* Copies a result and its sources into removed/, where nothing is ever overwritten. All versions of
 * a submission go under its own id. */
static bool copy_to_removed(const ResultsFolder *folder, const char *task, const char *id,
                            GError **error)
{
    const Files current = current_files(folder, task, id);
    g_autoptr(cJSON) result = json_load(current.result, FILE_MAX_BYTES, NULL);
    const char *name = json_string(json_get(result, "submission"), "version_of", id);
    name = strchr(name, '/') ? id : name;
    const Files latest = removed_files(folder, task, name, 0);
    g_autoptr(cJSON) before = json_load(latest.result, FILE_MAX_BYTES, NULL);
    if (g_file_test(latest.result, G_FILE_TEST_EXISTS) && !cJSON_Compare(before, result, true)) {
        const Files older = removed_files(folder, task, name, count_older(folder, task, name) + 1);
        if (!copy_file(latest.sources, older.sources, error) ||
            !copy_file(latest.result, older.result, error))
            return false;
    }
    return copy_file(current.sources, latest.sources, error) &&
           copy_file(current.result, latest.result, error);
}

GPtrArray *results_replaced(const ResultsFolder *folder, const char *task, const char *id)
{
    GPtrArray *attempts = g_ptr_array_new_with_free_func(attempt_free);
    const int older = count_older(folder, task, id);
    for (int i = 1; i <= older + 1; i++) {
        Attempt *attempt = load_attempt(removed_files(folder, task, id, i > older ? 0 : i), NULL);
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
    const cJSON *origins[] = {json_get(earlier, "submission"), json_get(result, "submission")};
    if (json_get(origins[0], "sha256") && (differs_in(origins[0], origins[1], "sha256") ||
                                           differs_in(origins[0], origins[1], "commit")))
        return true;
    return json_get(earlier, "score") &&
           (differs_in(earlier, result, "score") || differs_in(earlier, result, "earned") ||
            differs_in(earlier, result, "verdict"));
}

bool results_write(ResultsFolder *folder, const char *task, const char *id, GError **error)
{
    const Attempt *attempt = results_get(folder, task, id, error);
    if (!attempt ||
        (!folder->is_marked_unfinished && !file_update(folder->unfinished, "", 0, error)))
        return false;
    folder->is_marked_unfinished = true;
    g_autoptr(cJSON) sources = cJSON_CreateArray();
    FOR_EACH (const SourceFile, file, attempt->files) {
        g_autofree char *base64 = text_to_base64(file->bytes);
        cJSON *item = json_append_object(sources);
        json_set_string(item, "path", file->path);
        json_set_string(item, "base64", base64);
    }
    const Files paths = current_files(folder, task, id);
    g_autofree char *printed = json_print(attempt->result, true);
    g_autofree char *text = g_strconcat(printed, "\n", NULL);
    g_autoptr(GBytes) before = file_read(paths.result, FILE_MAX_BYTES, NULL);
    if (before && g_str_equal(g_bytes_get_data(before, NULL), text))
        return json_save(sources, paths.sources, error);
    g_autoptr(cJSON) earlier =
        before ? json_parse(g_bytes_get_data(before, NULL), g_bytes_get_size(before), NULL) : NULL;
    return (!is_worth_keeping(earlier, attempt->result) ||
            copy_to_removed(folder, task, id, error)) &&
           json_save(sources, paths.sources, error) &&
           file_write(paths.result, text, strlen(text), error);
}

Attempt *results_get(ResultsFolder *folder, const char *task, const char *id, GError **error)
{
    g_autofree char *key = g_strconcat(task, "/", id, NULL);
    Attempt *known = g_hash_table_lookup(folder->attempts, key);
    if (known)
        return known;
    if (strchr(task, '/') || *task == '.' || strchr(id, '/'))
        return error_set_null(error, ERROR_USAGE, "%s/class.json is damaged", folder->path);
    Attempt *attempt = load_attempt(current_files(folder, task, id), error);
    if (attempt)
        results_put(folder, task, id, attempt);
    return attempt;
}

GPtrArray *results_list(const char *path, const char *task)
{
    g_autoptr(GPtrArray) names = file_list(file_join(path, "results", task));
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const char, name, names)
        if (g_str_has_suffix(name, ".json"))
            g_ptr_array_add(ids, g_strndup(name, strlen(name) - strlen(".json")));
    return ids;
}

/* A write that was killed leaves NAME.json.XXXXXX. */
static void remove_half_written(const char *folder)
{
    g_autoptr(GPtrArray) names = file_list(folder);
    FOR_EACH (const char, name, names)
        if (g_pattern_match_simple("*.json.??????", name) && !g_str_has_suffix(name, ".json"))
            unlink(file_join(folder, name));
}

static bool tidy_task(const ResultsFolder *folder, const Index *index, const char *task,
                      guint *removed, GError **error)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Student, student, index->students)
        FOR_EACH (char, id, student_grade(student, task)->attempts)
            g_hash_table_add(listed, id);
    remove_half_written(file_join(folder->path, "results", task));
    remove_half_written(file_join(folder->path, "sources", task));
    g_autoptr(GPtrArray) ids = results_list(folder->path, task);
    FOR_EACH (const char, id, ids) {
        if (g_hash_table_contains(listed, id))
            continue;
        const Files paths = current_files(folder, task, id);
        if (!copy_to_removed(folder, task, id, error))
            return false;
        if (unlink(paths.result) != 0)
            return error_from_errno(error, "cannot remove %s", paths.result);
        unlink(paths.sources);
        ++*removed;
    }
    return true;
}

bool results_finish(ResultsFolder *folder, Index *index, GError **error)
{
    index->folder = text_intern(file_absolute(folder->path, NULL));
    g_autoptr(cJSON) json = index_to_json(index);
    if (!json_save(json, file_join(folder->path, "class.json"), error))
        return false;
    guint removed = 0;
    FOR_EACH (const FolderTask, task, index->tasks)
        if (task->state != TASK_DROPPED && !tidy_task(folder, index, task->name, &removed, error))
            return false;
    if (removed)
        fprintf(stderr, "Results moved to removed/, as they no longer count: %u.\n", removed);
    unlink(folder->unfinished);
    folder->is_marked_unfinished = false;
    return true;
}

void results_free(ResultsFolder *folder)
{
    g_hash_table_unref(folder->attempts);
    if (folder->lock >= 0)
        close(folder->lock);
    g_free(folder);
}
