#include "batch/merge.h"

#include <stdlib.h>

#include "base/error.h"
#include "batch/carry.h"
#include "batch/index.h"
#include "batch/rescore.h"
#include "batch/settings.h"
#include "batch/shard.h"
#include "batch/standings.h"
#include "batch/summary.h"

typedef struct {
    Ledger *out;
    GPtrArray *parts; /* Ledger. */
    Students *students;
    cJSON *index;
    GArray *pieces;
    GHashTable *pulls_read; /* By any shard. */
} Merge;

/* One attempt, and where it comes from. */
typedef struct {
    Ledger *part;
    const cJSON *student;
    const char *task, *id;
} Piece;

static void merge_clear(Merge *merge)
{
    g_array_unref(merge->pieces);
    g_hash_table_unref(merge->pulls_read);
    cJSON_Delete(merge->index);
    g_clear_pointer(&merge->students, students_free);
    g_ptr_array_unref(merge->parts);
    g_clear_pointer(&merge->out, ledger_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Merge, merge_clear)

/* Opening a folder would create it, and opening one twice would wait for ever. */
static bool check_paths(const char *const *folders, const char *out, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    g_hash_table_add(seen, realpath(out, NULL) ?: g_strdup(""));
    for (; *folders; folders++) {
        g_autofree char *index = g_build_filename(*folders, "class.json", NULL);
        char *real = g_file_test(index, G_FILE_TEST_EXISTS) ? realpath(*folders, NULL) : NULL;
        if (!real)
            return error_set(error, ERROR_USAGE, "no batch has finished in %s", *folders);
        if (!g_hash_table_add(seen, real))
            return error_set(error, ERROR_USAGE, "%s is given twice, or is also --out", *folders);
    }
    return true;
}

/* Scores are settled when a part is graded, so overrides that it never saw would be lost here. */
static bool check_overrides(const Merge *merge, const Ledger *part, GError **error)
{
    g_autofree char *path = g_build_filename(ledger_folder(merge->out), "overrides.csv", NULL);
    g_autofree char *real = realpath(path, NULL);
    JSON_FOREACH (read, json_get(ledger_index(part), "overrides"))
        if (g_strcmp0(cJSON_GetStringValue(read), real) == 0)
            return true;
    return !real || error_set(error, ERROR_USAGE,
                              "%s was graded without %s: move that file beside the course file, "
                              "and run the batches again",
                              ledger_folder(part), path);
}

/* Drops from the list what an earlier part had too, but for students with work in this part. */
static void drop_repeats(cJSON *list, const char *label, const cJSON *tasks, GHashTable *seen)
{
    for (cJSON *item = list ? list->child : NULL, *next; item; item = next) {
        next = item->next;
        bool has_work = false;
        JSON_FOREACH (task, tasks)
            has_work |= json_first(student_attempts(item, json_string(task, "name", ""))) != NULL;
        g_autofree char *text = json_print(item, false);
        if (!has_work && !g_hash_table_add(seen, g_strconcat(label, text, NULL)))
            cJSON_Delete(cJSON_DetachItemViaPointer(list, item));
    }
}

/* Each shard lists the whole class, which must be held once however many shards there are. */
static void keep_only_news(const cJSON *index, GHashTable *seen)
{
    const cJSON *tasks = json_get(index, "tasks");
    drop_repeats(json_get(index, "students"), "", tasks, seen);
    JSON_FOREACH (task, tasks)
        drop_repeats(json_get(task, "everyone"), json_string(task, "name", ""), NULL, seen);
}

static bool open_parts(Merge *merge, const char *const *folders, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; *folders; folders++) {
        Ledger *part = ledger_open(*folders, error);
        if (!part)
            return false;
        g_ptr_array_add(merge->parts, part);
        if (!ledger_index(part) || !ledger_is_finished(*folders))
            return error_set(error, ERROR_USAGE, "the batch in %s did not finish: run it again",
                             *folders);
        if (!check_overrides(merge, part, error))
            return false;
        keep_only_news(ledger_index(part), seen);
        JSON_FOREACH (number, json_get(ledger_index(part), "pulls_read"))
            g_hash_table_add(merge->pulls_read, GINT_TO_POINTER(number->valueint));
        cJSON_DeleteItemFromObjectCaseSensitive((cJSON *)ledger_index(part), "pulls_read");
    }
    return true;
}

static bool agree(const Ledger *first, const Ledger *other, const char *task, GError **error)
{
    const cJSON *indexes[] = {ledger_index(first), ledger_index(other)};
    if (shard_of_index(indexes[0]).count != shard_of_index(indexes[1]).count)
        return error_set(error, ERROR_USAGE, "%s and %s do not split %s into the same shards",
                         ledger_folder(first), ledger_folder(other), task);
    static const char *const keys[] = {"points", "attempt", "terms"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const cJSON *left = json_get(index_task(indexes[0], task), keys[i]);
        const cJSON *right = json_get(index_task(indexes[1], task), keys[i]);
        if ((left || right) && !cJSON_Compare(left, right, true))
            return error_set(error, ERROR_USAGE,
                             "%s and %s graded %s on different terms: the course file, roster, "
                             "overrides, language, size and build of clgrade must be the same",
                             ledger_folder(first), ledger_folder(other), task);
    }
    return true;
}

static bool check_shards(const GPtrArray *parts, const char *task, GError **error)
{
    const int count = shard_of_index(ledger_index(parts->pdata[0])).count;
    const Ledger *holders[SHARD_MAX_COUNT + 1] = {0};
    for (guint i = 0; i < parts->len; i++) {
        const int number = shard_of_index(ledger_index(parts->pdata[i])).number;
        if (!agree(parts->pdata[0], parts->pdata[i], task, error))
            return false;
        if (count && holders[number])
            return error_set(error, ERROR_USAGE, "%s and %s are both shard %d/%d of %s",
                             ledger_folder(holders[number]), ledger_folder(parts->pdata[i]), number,
                             count, task);
        holders[number] = parts->pdata[i];
    }
    g_autoptr(GString) missing = g_string_new(NULL);
    for (int number = 1; number <= count; number++)
        if (!holders[number])
            g_string_append_printf(missing, "%s%d/%d", missing->len ? ", " : "", number, count);
    return !missing->len ||
           error_set(error, ERROR_USAGE, "%s is missing shard %s, so nothing was merged", task,
                     missing->str);
}

static cJSON *admit(Merge *merge, const cJSON *student, const char *task)
{
    cJSON *known = students_admit(merge->students, student, json_string(student, "id", NULL), task);
    static const char *const flags[] = {"on_roster", "was_on_roster", "is_staff"};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (json_flag(student, flags[i]))
            json_set_flag(known, flags[i], true);
    if (json_flag(student_grade(student, task), "is_lost"))
        json_set_flag(student_open_grade(known, task), "is_lost", true);
    return known;
}

/* Those who have no attempt in the part, and everybody's overrides. */
static void admit_the_rest(Merge *merge, const Ledger *part, const char *task)
{
    JSON_FOREACH (student, json_get(ledger_index(part), "students"))
        if (part != merge->out || student_has_overrides(student, task) ||
            json_flag(student_grade(student, task), "is_lost"))
            student_copy_overrides(admit(merge, student, task), student, task);
}

/* Adds a part's attempts to the table of id -> Piece and to the ids in order. */
static bool collect(Ledger *part, const char *task, GHashTable *pieces, GPtrArray *ids,
                    GError **error)
{
    JSON_FOREACH (student, json_get(ledger_index(part), "students")) {
        JSON_FOREACH (item, student_attempts(student, task)) {
            const Piece piece = {part, student, task, cJSON_GetStringValue(item) ?: ""};
            const Piece *earlier = g_hash_table_lookup(pieces, piece.id);
            if (earlier)
                return error_set(error, ERROR_USAGE, "%s and %s both hold %s/%s",
                                 ledger_folder(earlier->part), ledger_folder(part), task, piece.id);
            if (!ledger_attempt(part, task, piece.id, error))
                return false;
            g_hash_table_insert(pieces, (char *)piece.id, g_memdup2(&piece, sizeof piece));
            g_ptr_array_add(ids, (char *)piece.id);
        }
    }
    return true;
}

static void note_devices(Merge *merge, const char *task, GHashTable *pieces)
{
    g_autoptr(GHashTable) devices = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GList) all = g_hash_table_get_values(pieces);
    for (const GList *at = all; at; at = at->next) {
        const Piece *piece = at->data;
        const cJSON *result = ledger_attempt(piece->part, task, piece->id, NULL)->result;
        if (json_get(result, "performance"))
            g_hash_table_add(devices,
                             (char *)json_string(json_get(result, "environment"), "device", ""));
    }
    if (g_hash_table_size(devices) < 2)
        return;
    g_autofree char *notice =
        g_strdup_printf("%s was timed on %u different devices, which are ranked apart.", task,
                        g_hash_table_size(devices));
    cJSON_AddItemToArray(json_get(merge->index, "notices"), cJSON_CreateString(notice));
}

/* As in one run, the output folder's results stay unless a part has graded the same submission. */
static void keep_earlier(Merge *merge, const char *task, GHashTable *pieces)
{
    const cJSON *index = ledger_index(merge->out), *dropped = index_dropped_task(index, task);
    JSON_FOREACH (student, json_get(dropped ?: index, "students")) {
        JSON_FOREACH (item, student_attempts(student, task)) {
            const char *id = cJSON_GetStringValue(item) ?: "";
            if (g_hash_table_contains(pieces, id))
                continue;
            const LedgerAttempt *attempt = ledger_attempt(merge->out, task, id, NULL);
            const cJSON *facts = attempt ? json_get(attempt->result, "submission") : NULL;
            const int number = (int)json_number(facts, "pull_request", 0);
            if (!attempt)
                json_set_flag(student_open_grade(admit(merge, student, task), task), "is_lost",
                              true);
            else if (!g_hash_table_contains(merge->pulls_read, GINT_TO_POINTER(number)))
                students_add_attempt(merge->students, admit(merge, student, task), task, id);
        }
    }
}

static bool join_task(Merge *merge, const GPtrArray *parts, const char *task, GError **error)
{
    if (!check_shards(parts, task, error))
        return false;
    /* The class's own order comes first, since it breaks ties between a student's attempts. */
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    for (guint i = 0; i < parts->len; i++)
        JSON_FOREACH (id, json_get(index_task(ledger_index(parts->pdata[i]), task), "everyone"))
            g_ptr_array_add(ids, cJSON_GetStringValue(id) ?: "");
    g_autoptr(GHashTable) pieces = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (guint i = 0; i < parts->len; i++)
        if (!collect(parts->pdata[i], task, pieces, ids, error))
            return false;

    g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < ids->len; i++) {
        Piece *piece = g_hash_table_lookup(pieces, ids->pdata[i]);
        if (!piece)
            return error_set(error, ERROR_USAGE,
                             "no shard graded %s/%s, which came in after some of them had read the "
                             "source: run the shards again",
                             task, (char *)ids->pdata[i]);
        if (g_hash_table_add(placed, piece)) {
            students_add_attempt(merge->students, admit(merge, piece->student, task), task,
                                 piece->id);
            g_array_append_val(merge->pieces, *piece);
        }
    }
    for (guint i = 0; i < parts->len; i++)
        admit_the_rest(merge, parts->pdata[i], task);
    if (parts->pdata[0] != merge->out)
        keep_earlier(merge, task, pieces);
    note_devices(merge, task, pieces);
    return true;
}

static bool is_graded_in(const Ledger *folder, const char *task)
{
    const cJSON *entry = index_task(ledger_index(folder), task);
    return entry && !json_flag(entry, "is_ungraded");
}

static bool has_same_course(const Merge *merge)
{
    g_autofree char *earlier = settings_remembered(merge->out, "course");
    return earlier && json_string_is(merge->index, "course", earlier);
}

/* Joins each task of the folder that has not been joined yet. */
static bool join_tasks_of(Merge *merge, const Ledger *folder, GError **error)
{
    JSON_FOREACH (entry, json_get(ledger_index(folder), "tasks")) {
        const char *task = json_string(entry, "name", "");
        if (index_task(merge->index, task) || !is_graded_in(folder, task))
            continue;
        g_autoptr(GPtrArray) parts = g_ptr_array_new();
        for (guint i = 0; i < merge->parts->len; i++)
            if (is_graded_in(merge->parts->pdata[i], task))
                g_ptr_array_add(parts, merge->parts->pdata[i]);
        if (!parts->len)
            g_ptr_array_add(parts, merge->out);
        if (!join_task(merge, parts, task, error))
            return false;
        cJSON *joined = cJSON_Duplicate(index_task(ledger_index(parts->pdata[0]), task), true);
        cJSON_DeleteItemFromObjectCaseSensitive(joined, "everyone");
        cJSON_DeleteItemFromObjectCaseSensitive(joined, "terms");
        if (parts->pdata[0] == merge->out && json_string_is(joined, "course", "this") &&
            !has_same_course(merge))
            json_set_string(joined, "course", "other");
        cJSON_AddItemToArray(json_get(merge->index, "tasks"), joined);
    }
    return true;
}

static void start_index(Merge *merge)
{
    const cJSON *first = ledger_index(merge->parts->pdata[0]);
    g_autoptr(cJSON) roster = cJSON_CreateArray();
    JSON_FOREACH (student, json_get(first, "students"))
        if (json_flag(student, "on_roster"))
            cJSON_AddItemReferenceToArray(roster, (cJSON *)student);
    merge->students = students_new(roster);
    merge->index = cJSON_Duplicate(first, true);
    cJSON_DeleteItemFromObjectCaseSensitive(merge->index, "shard");
    g_autofree char *course_path = settings_remembered(merge->parts->pdata[0], "course");
    g_autofree char *roster_path = settings_remembered(merge->parts->pdata[0], "roster");
    settings_remember(merge->index, merge->out, course_path, roster_path);
    json_set(merge->index, "tasks", cJSON_CreateArray());
    cJSON *notices = json_set(merge->index, "notices", cJSON_CreateArray());
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < merge->parts->len; i++) {
        const cJSON *index = ledger_index(merge->parts->pdata[i]);
        JSON_FOREACH (notice, json_get(index, "notices"))
            if (cJSON_IsString(notice) && g_hash_table_add(seen, notice->valuestring))
                cJSON_AddItemToArray(notices, cJSON_Duplicate(notice, false));
        if (json_number(index, "unplaced", 0) > json_number(merge->index, "unplaced", 0))
            json_set_copy(merge->index, "unplaced", json_get(index, "unplaced"));
    }
}

static bool save(Merge *merge, GError **error)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
    size_t unplaced = json_number(merge->index, "unplaced", 0);
    for (guint i = 0; i < merge->pieces->len; i++) {
        const Piece *piece = &g_array_index(merge->pieces, Piece, i);
        const LedgerAttempt *attempt = ledger_attempt(piece->part, piece->task, piece->id, NULL);
        const cJSON *has_answers = json_get(index_task(merge->index, piece->task), "has_answers");
        if (piece->part != merge->out &&
            !carry_keeps_earlier(merge->out, attempt->result, cJSON_IsFalse(has_answers), kept,
                                 &unplaced) &&
            !ledger_save(merge->out, piece->task, piece->id, cJSON_Duplicate(attempt->result, true),
                         attempt->files, error))
            return false;
    }
    for (guint i = 0; i < kept->len; i++) {
        g_autofree char *notice =
            g_strdup_printf(CARRY_KEPT_NOTICE ": %s.", (char *)kept->pdata[i]);
        cJSON_AddItemToArray(json_get(merge->index, "notices"), cJSON_CreateString(notice));
    }
    json_set_number(merge->index, "unplaced", unplaced);
    cJSON *dropped = json_set(merge->index, "dropped", cJSON_CreateArray());
    JSON_FOREACH (task, json_get(ledger_index(merge->out), "dropped"))
        if (!index_task(merge->index, json_string(task, "name", "")))
            cJSON_AddItemToArray(dropped, cJSON_Duplicate(task, true));
    json_set(merge->index, "students", students_as_json(merge->students));
    g_autoptr(GPtrArray) removed = g_ptr_array_new_with_free_func(g_free);
    return ledger_finish(merge->out, g_steal_pointer(&merge->index), removed, error);
}

/* Whether a run in the output folder would read all the settings that the parts were graded with.
 */
static bool has_all_settings(const Merge *merge)
{
    const char *const paths[] = {json_string(merge->index, "course", NULL),
                                 json_string(merge->index, "roster", NULL)};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (paths[i] && !g_file_test(paths[i], G_FILE_TEST_EXISTS))
            return false;
    for (guint i = 0; i < merge->parts->len; i++) {
        const Ledger *part = merge->parts->pdata[i];
        g_autofree char *own = g_build_filename(ledger_folder(part), "overrides.csv", NULL);
        g_autofree char *course = settings_remembered(part, "course");
        g_autofree char *roster = settings_remembered(part, "roster");
        if (g_file_test(own, G_FILE_TEST_EXISTS) || g_strcmp0(course, paths[0]) != 0 ||
            g_strcmp0(roster, paths[1]) != 0)
            return false;
        JSON_FOREACH (path, json_get(ledger_index(part), "overrides"))
            if (!g_file_test(cJSON_GetStringValue(path) ?: "", G_FILE_TEST_EXISTS))
                return false;
    }
    return true;
}

static bool write_views(Ledger *ledger, const GPtrArray *tasks, BatchOutcome *outcome,
                        GError **error)
{
    g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
    if (!standings_write_views(ledger, notices, error))
        return false;
    outcome->ungraded = json_number(ledger_index(ledger), "unplaced", 0);
    outcome->summary =
        summary_text(ledger, (const char *const *)tasks->pdata, notices, &outcome->ungraded);
    return true;
}

/* The parts have scored only their own results, and knew nothing of the folder's earlier ones. */
static bool rescore(const char *out, const GPtrArray *tasks, BatchOutcome *outcome, GError **error)
{
    const BatchOptions options = {.out = out};
    g_auto(Batch) batch = {0};
    if (!batch_open(&batch, &options, error))
        return false;
    const cJSON *merged = ledger_index(batch.ledger);
    JSON_FOREACH (notice, json_get(merged, "notices"))
        intake_notice(batch.intake, "%s", cJSON_GetStringValue(notice) ?: "");
    batch.intake->unplaced = json_number(merged, "unplaced", 0);
    g_autoptr(GPtrArray) removed = g_ptr_array_new_with_free_func(g_free);
    return batch_gather(&batch, error) && rescore_folder(&batch, error) &&
           ledger_finish(batch.ledger, index_new(&batch), removed, error) &&
           write_views(batch.ledger, tasks, outcome, error);
}

bool merge_folders(const char *const *folders, const char *out, BatchOutcome *outcome,
                   GError **error)
{
    g_auto(Merge) merge = {.parts = g_ptr_array_new_with_free_func((GDestroyNotify)ledger_free),
                           .pieces = g_array_new(false, false, sizeof(Piece)),
                           .pulls_read = g_hash_table_new(NULL, NULL)};
    if (!check_paths(folders, out, error) || !(merge.out = ledger_open(out, error)) ||
        !shard_check_folder(merge.out, (Shard){0}, error) || !open_parts(&merge, folders, error))
        return false;
    start_index(&merge);
    if (!join_tasks_of(&merge, merge.out, error))
        return false;
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, true);
    for (guint i = 0; i < merge.parts->len; i++) {
        if (!join_tasks_of(&merge, merge.parts->pdata[i], error))
            return false;
        JSON_FOREACH (task, json_get(ledger_index(merge.parts->pdata[i]), "tasks"))
            g_ptr_array_add(names, (char *)json_string(task, "name", ""));
    }
    const bool can_rescore = has_all_settings(&merge), has_earlier = ledger_index(merge.out);
    if (has_earlier && !can_rescore)
        cJSON_AddItemToArray(
            json_get(merge.index, "notices"),
            cJSON_CreateString(
                "Earlier results keep their scores, as the parts' settings are not here: "
                "run clgrade batch with --out and --course alone."));
    const bool needs_rescoring = has_earlier || json_first(json_get(merge.index, "overrides"));
    if (!save(&merge, error))
        return false;
    if (!can_rescore || !needs_rescoring)
        return write_views(merge.out, names, outcome, error);
    g_clear_pointer(&merge.out, ledger_free);
    return rescore(out, names, outcome, error);
}
