/* A merge is a batch whose source is the parts, and whose handins come with their results. */
#include "batch/merge.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "batch/carry.h"
#include "batch/rescore.h"
#include "batch/settings.h"
#include "batch/student_settings.h"
#include "report/figures.h"

typedef struct {
    const char *path;
    ResultsFolder *folder;
    Index *index;
} Part;

/* One attempt of a part's. */
typedef struct {
    const Part *part;
    const Student *student;
    const Attempt *attempt;
} Piece;

typedef struct {
    GPtrArray *parts;
    GPtrArray *roster;    /* Person: everybody on any part's roster. */
    GHashTable *listed;   /* Their ids. */
    GHashTable *attempts; /* Handin -> its Attempt in a part. */
} Merge;

static void part_free(void *data)
{
    Part *part = data;
    g_clear_pointer(&part->index, index_free);
    g_clear_pointer(&part->folder, results_free);
    g_free(part);
}

/* Opening a folder would create it, and opening one twice would wait for ever. */
static bool check_paths(const char *const *folders, const char *out, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_hash_table_add(seen, (char *)file_real(out));
    for (; *folders; folders++) {
        if (!g_file_test(file_join(*folders, "class.json"), G_FILE_TEST_EXISTS))
            return error_set(error, ERROR_USAGE, "no batch has finished in %s", *folders);
        if (!g_hash_table_add(seen, (char *)file_real(*folders)))
            return error_set(error, ERROR_USAGE, "%s is given twice, or is also --out", *folders);
    }
    return true;
}

/* Each shard lists the whole class, which must be held once however many shards there are. */
static void keep_students_with_grades(Merge *merge, const Index *index)
{
    GPtrArray *students = index->students;
    gsize count = 0;
    g_autofree Student **all = (Student **)g_ptr_array_steal(students, &count);
    for (gsize i = 0; i < count; i++) {
        if (all[i]->on_roster && g_hash_table_add(merge->listed, (char *)all[i]->person.id))
            g_ptr_array_add(merge->roster, g_memdup2(&all[i]->person, sizeof(Person)));
        bool has_grade = false;
        FOR_EACH (const Grade, grade, all[i]->grades)
            has_grade |= index_task(index, grade->task) &&
                         (grade->attempts->len || grade->is_lost || grade_has_overrides(grade));
        if (has_grade)
            g_ptr_array_add(students, all[i]);
        else
            student_free(all[i]);
    }
}

static bool open_part(Merge *merge, const char *path, const char *out, GError **error)
{
    Part *part = g_new0(Part, 1);
    g_ptr_array_add(merge->parts, part);
    part->path = path;
    if (!(part->folder = results_open(path, error)))
        return false;
    if (!(part->index = results_load_index(part->folder)) || !results_are_finished(path))
        return error_set(error, ERROR_USAGE, "the batch in %s did not finish: run it again", path);
    keep_students_with_grades(merge, part->index);
    /* Without the parts' settings nothing is scored again, so these overrides would be lost. */
    const char *overrides = file_join(out, "overrides.csv");
    const char *real = file_real(overrides);
    return !real || text_list_has(part->index->overrides, real) ||
           error_set(error, ERROR_USAGE,
                     "%s was graded without %s: move that file beside the course file, "
                     "and run the batches again",
                     path, overrides);
}

/* Whether a run in the output folder would read all the settings that the parts were graded with.
 */
static bool has_all_settings(const Merge *merge, const Index *first)
{
    g_autoptr(Course) course = first->course ? course_load(first->course, NULL) : NULL;
    const char *roster = first->roster ?: course ? course->roster : NULL;
    bool has_all =
        (course || !first->course) && (!roster || g_file_test(roster, G_FILE_TEST_EXISTS));
    FOR_EACH (const Part, part, merge->parts) {
        has_all &= !g_file_test(file_join(part->path, "overrides.csv"), G_FILE_TEST_EXISTS) &&
                   part->index->course == first->course && part->index->roster == first->roster;
        FOR_EACH (const char, path, part->index->overrides)
            has_all &= g_file_test(path, G_FILE_TEST_EXISTS) != 0;
    }
    return has_all;
}

static bool check_agree(const Part *first, const Part *other, const char *name, GError **error)
{
    const FolderTask *left = index_task(first->index, name),
                     *right = index_task(other->index, name);
    if (first->index->shard.count != other->index->shard.count)
        return error_set(error, ERROR_USAGE, "%s and %s do not split %s into the same shards",
                         first->path, other->path, name);
    return (left->points == right->points && left->counts_latest == right->counts_latest &&
            left->settings_hash == right->settings_hash) ||
           error_set(error, ERROR_USAGE,
                     "%s and %s graded %s with different settings: the course file, roster, "
                     "overrides, language, size and build of clgrade must be the same",
                     first->path, other->path, name);
}

static bool check_shards(const GPtrArray *parts, const char *task, GError **error)
{
    const Part *first = parts->pdata[0], *holders[SHARD_MAX_COUNT + 1] = {0};
    const int count = first->index->shard.count;
    FOR_EACH (const Part, part, parts) {
        const int number = part->index->shard.number;
        if (!check_agree(first, part, task, error))
            return false;
        if (count && holders[number])
            return error_set(error, ERROR_USAGE, "%s and %s are both shard %d/%d of %s",
                             holders[number]->path, part->path, number, count, task);
        holders[number] = part;
    }
    g_autoptr(GString) missing = g_string_new(NULL);
    for (int number = 1; number <= count; number++)
        if (!holders[number])
            g_string_append_printf(missing, "%s%d/%d", missing->len ? ", " : "", number, count);
    return !missing->len ||
           error_set(error, ERROR_USAGE, "%s is missing shard %s, so nothing was merged", task,
                     missing->str);
}

/* Adds a part's attempts to the table of id -> Piece and to the ids in order. */
static bool collect(const Part *part, const char *task, GHashTable *pieces, GPtrArray *ids,
                    GError **error)
{
    FOR_EACH (const Student, student, part->index->students)
        FOR_EACH (char, id, student_grade(student, task)->attempts) {
            const Piece *other = g_hash_table_lookup(pieces, id);
            if (other)
                return error_set(error, ERROR_USAGE, "%s and %s both hold %s/%s", other->part->path,
                                 part->path, task, id);
            const Piece piece = {part, student, results_get(part->folder, task, id, error)};
            if (!piece.attempt)
                return false;
            g_hash_table_insert(pieces, id, g_memdup2(&piece, sizeof piece));
            g_ptr_array_add(ids, id);
        }
    return true;
}

static bool add_handins(Merge *merge, Batch *batch, FolderTask *task, const GPtrArray *parts,
                        GError **error)
{
    /* The class's own order comes first, since it breaks ties between a student's attempts. */
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    FOR_EACH (const Part, part, parts)
        g_ptr_array_extend(ids, index_task(part->index, task->name)->everyone, NULL, NULL);
    g_autoptr(GHashTable) pieces = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    FOR_EACH (const Part, part, parts)
        if (!collect(part, task->name, pieces, ids, error))
            return false;
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
    FOR_EACH (char, id, ids) {
        const Piece *piece = g_hash_table_lookup(pieces, id);
        if (!piece)
            return error_set(error, ERROR_USAGE,
                             "no shard graded %s/%s, which came in after some of them had read the "
                             "source: run the shards again",
                             task->name, id);
        if (!g_hash_table_add(added, id))
            continue;
        Handin *handin = folder_task_add_handin(task, NULL);
        *handin = (Handin){.origin = piece->attempt->origin,
                           .person = piece->student->person,
                           .student = carry_student(batch, piece->student, task->name)};
        students_add_attempt(batch->students, handin->student, task->name, id);
        g_hash_table_insert(merge->attempts, handin, (void *)piece->attempt);
    }
    return true;
}

static bool is_graded_in(const Part *part, const char *name)
{
    const FolderTask *task = index_task(part->index, name);
    return task && task->state == TASK_CARRIED;
}

static bool join_task(Merge *merge, Batch *batch, const Part *first, const FolderTask *graded,
                      GError **error)
{
    FolderTask *task =
        index_task(batch->index, graded->name) ?: index_add_task(batch->index, graded->name);
    if (task->state == TASK_GRADED)
        return true;
    task->state = TASK_GRADED;
    g_ptr_array_add(batch->graded, task);
    folder_task_copy(task, graded);
    g_ptr_array_extend(task->pulls_read, graded->pulls_read, NULL, NULL);
    if (task->course == FROM_THIS_COURSE && first->index->course != batch->index->course)
        task->course = FROM_OTHER_COURSE;
    settings_apply_course(batch, task);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    FOR_EACH (Part, part, merge->parts)
        if (is_graded_in(part, task->name))
            g_ptr_array_add(parts, part);
    return check_shards(parts, task->name, error) && add_handins(merge, batch, task, parts, error);
}

static bool join_part(Merge *merge, Batch *batch, const Part *part, GError **error)
{
    Index *index = batch->index;
    index->unplaced = MAX(index->unplaced, part->index->unplaced);
    index->asked_github |= part->index->asked_github;
    FOR_EACH (const char, notice, part->index->notices)
        batch_notice(batch, "%s", notice);
    FOR_EACH (const FolderTask, task, part->index->tasks) {
        if (!is_graded_in(part, task->name))
            continue;
        if (!join_task(merge, batch, part, task, error))
            return false;
        /* Those who are known only by an override or a lost result. */
        FOR_EACH (const Student, student, part->index->students) {
            const Grade *grade = student_grade(student, task->name);
            if (grade->is_lost || grade_has_overrides(grade))
                student_open_grade(carry_student(batch, student, task->name), task->name)
                    ->is_lost |= grade->is_lost;
        }
    }
    return true;
}

static bool save_task(const Merge *merge, Batch *batch, const FolderTask *task, GError **error)
{
    FOR_EACH (const Part, part, merge->parts)
        if (is_graded_in(part, task->name))
            student_settings_keep(batch, task, part->index->students);
    g_autoptr(GHashTable) devices = g_hash_table_new(NULL, NULL);
    FOR_EACH (const Handin, handin, task->handins) {
        const Attempt *attempt = g_hash_table_lookup(merge->attempts, handin);
        const char *device = json_string(json_get(attempt->result, "environment"), "device", "");
        const cJSON *measured = json_get(attempt->result, "performance");
        if (measured && measured == figures_deciding(attempt->result))
            g_hash_table_add(devices, (char *)text_intern(device));
        if (!carry_save_attempt(batch, task, attempt_copy(attempt), error))
            return false;
    }
    if (g_hash_table_size(devices) > 1)
        batch_notice(batch, "%s was timed on %u different devices, which are ranked apart.",
                     task->name, g_hash_table_size(devices));
    return true;
}

/* The folder remembers the first part's settings, whether or not they are here. */
static void start_index(Batch *batch, const Merge *merge, const Index *first)
{
    Index *index = batch->index;
    index->title = first->title;
    index->course = first->course;
    index->roster = first->roster;
    index->roster_was_source = first->roster_was_source;
    batch->students = students_new(batch->roster ?: merge->roster);
    index->students = g_ptr_array_ref(batch->students->list);
    if (!batch->lacks_settings)
        return;
    JSON_FOREACH (row, first->unapplied_overrides)
        cJSON_AddItemToArray(index->unapplied_overrides, cJSON_Duplicate(row, true));
    if (batch->earlier)
        batch_notice(batch,
                     "Earlier results keep their scores, as the parts' settings are not here: "
                     "run clgrade batch with --out and --course alone.");
}

static bool join_parts(Merge *merge, const char *out, BatchOutcome *outcome, GError **error)
{
    const Index *first = ((Part *)merge->parts->pdata[0])->index;
    const bool has_settings = has_all_settings(merge, first);
    const BatchOptions options = {.out = out,
                                  .course = has_settings && first->course ? first->course : "",
                                  .roster = has_settings && first->roster ? first->roster : ""};
    g_auto(Batch) batch = {.lacks_settings = !has_settings};
    if (!batch_open(&batch, &options, error))
        return false;
    start_index(&batch, merge, first);
    FOR_EACH (const Part, part, merge->parts)
        if (!join_part(merge, &batch, part, error))
            return false;
    if (!carry_over(&batch, error) || !student_settings_apply(&batch, error) ||
        !rescore_find_pushes(&batch, error))
        return false;
    FOR_EACH (const FolderTask, task, batch.graded)
        if (!save_task(merge, &batch, task, error))
            return false;
    return (!has_settings || rescore_folder(&batch, error)) && batch_finish(&batch, outcome, error);
}

bool merge_folders(const char *const *folders, const char *out, BatchOutcome *outcome,
                   GError **error)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(part_free);
    g_autoptr(GPtrArray) roster = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL),
                          attempts = g_hash_table_new(NULL, NULL);
    Merge merge = {parts, roster, listed, attempts};
    if (!check_paths(folders, out, error))
        return false;
    for (; *folders; folders++)
        if (!open_part(&merge, *folders, out, error))
            return false;
    return join_parts(&merge, out, outcome, error);
}
