#include "batch/carry.h"

#include <math.h>

#include "base/error.h"
#include "base/text.h"
#include "review/results.h"

/* Interned strings are the keys of the tables. */
typedef struct {
    Batch *batch;
    const FolderTask *task;
    GHashTable *handins;   /* This run's, by id. */
    GHashTable *owners;    /* Attempt's id -> Student. */
    GHashTable *places;    /* Attempt's id -> its place in the earlier index, from 1. */
    GHashTable *newcomers; /* The hashes of the work that comes under a new id. */
    GPtrArray *versions;   /* Origin. */
    guint absent;          /* Attempts that stay though the source lacks them. */
} Carry;

Student *carry_student(Batch *batch, const Student *other, const char *task)
{
    /* Groups come afresh from the roster and the course file. */
    Person person = other->person;
    person.group = batch->lacks_settings ? person.group : NULL;
    Student *student = students_admit(batch->students, &person, person.id, task);
    student->is_staff |= batch->lacks_settings && other->is_staff;
    /* Somebody whose row was taken out of the roster is not an absentee under another name. */
    if (!student->on_roster && student->person.id == person.id)
        student->was_on_roster |= other->on_roster || other->was_on_roster;
    return student;
}

/* This run read the pull request, and found it to be for another task. */
static bool is_withdrawn(const Carry *carry, const Origin *origin)
{
    return origin->pull_request && text_list_has(carry->task->pulls_read, origin->id);
}

/* The instructor corrected the name of a file that matched nobody on the roster. */
static bool is_renamed(const Carry *carry, const Student *earlier, const Origin *origin)
{
    const Student *known = students_find(carry->batch->students, earlier->person.id, NULL);
    return carry->batch->roster && !(known && known->on_roster) && !origin->pull_request &&
           carry->task->earlier->source == carry->task->source &&
           g_hash_table_contains(carry->newcomers, origin->sha256);
}

/* Without its result a student has no grade, which is not the same as a 0. */
static void mark_lost(Carry *carry, const Student *earlier)
{
    const char *task = carry->task->name;
    student_open_grade(carry_student(carry->batch, earlier, task), task)->is_lost = true;
}

static void carry_attempt(Carry *carry, const Student *earlier, const char *id)
{
    Batch *batch = carry->batch;
    const char *task = carry->task->name;
    g_autoptr(GError) cause = NULL;
    Attempt *attempt = results_get(batch->folder, task, id, &cause);
    if (!attempt) {
        batch_notice_item(
            batch,
            text_intern_printf("Results for %s that are deleted or damaged, so no longer count",
                               task),
            "%s", id);
        if (earlier->on_roster || !error_is(cause, ERROR_MISSING))
            mark_lost(carry, earlier);
    } else if (attempt->origin.version_of) {
        g_ptr_array_add(carry->versions, &attempt->origin);
    } else if (is_renamed(carry, earlier, &attempt->origin)) {
        batch_notice_item(batch, "Not on the roster, and now handed in under another name", "%s",
                          id);
    } else if (!is_withdrawn(carry, &attempt->origin)) {
        const Person *owner = roster_owner_of_pull(batch->roster, attempt->origin.pull_request);
        Student *student = owner ? students_admit(batch->students, owner, owner->id, task)
                                 : carry_student(batch, earlier, task);
        students_add_attempt(batch->students, student, task, id);
        g_hash_table_insert(carry->owners, (char *)id, student);
        carry->absent++;
    }
}

static bool carry_grade(Carry *carry, const Student *earlier, GError **error)
{
    const Grade *grade = student_grade(earlier, carry->task->name);
    FOR_EACH (const char, id, grade->attempts) {
        const Handin *handin = g_hash_table_lookup(carry->handins, id);
        const char *author = handin ? handin->person.github_id : NULL;
        if (!handin)
            carry_attempt(carry, earlier, id);
        else if (author && earlier->person.github_id && author != earlier->person.github_id)
            return error_set(
                error, ERROR_USAGE,
                "%s holds another author's %s, so it is for another repository: choose "
                "another --out",
                carry->batch->options->out, id);
    }
    if (grade->is_lost && !grade->attempts->len)
        mark_lost(carry, earlier);
    return true;
}

/* Attempts stand in the order in which they came, whichever source was read last. */
static int compare_places(const void *left, const void *right, void *table)
{
    const guint first =
        GPOINTER_TO_UINT(g_hash_table_lookup(table, *(char *const *)left)) ?: G_MAXUINT;
    const guint second =
        GPOINTER_TO_UINT(g_hash_table_lookup(table, *(char *const *)right)) ?: G_MAXUINT;
    return (first > second) - (first < second);
}

static void fill_tables(Carry *carry)
{
    guint place = 0;
    FOR_EACH (const Student, earlier, carry->task->earlier->students)
        FOR_EACH (char, id, student_grade(earlier, carry->task->name)->attempts)
            g_hash_table_insert(carry->places, id, GUINT_TO_POINTER(++place));
    FOR_EACH (Handin, handin, carry->task->handins) {
        char *id = (char *)handin->origin.id;
        g_hash_table_insert(carry->handins, id, handin);
        g_hash_table_insert(carry->owners, id, handin->student);
        if (handin->origin.sha256 && !g_hash_table_contains(carry->places, id))
            g_hash_table_add(carry->newcomers, (char *)handin->origin.sha256);
    }
}

static bool carry_task(Batch *batch, const FolderTask *task, GError **error)
{
    g_autoptr(GHashTable) handins = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) newcomers = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) versions = g_ptr_array_new();
    Carry carry = {batch, task, handins, owners, places, newcomers, versions, 0};
    fill_tables(&carry);
    FOR_EACH (const Student, earlier, task->earlier->students)
        if (!carry_grade(&carry, earlier, error))
            return false;
    FOR_EACH (const Origin, version, versions) {
        Student *owner = g_hash_table_lookup(owners, version->version_of);
        if (owner)
            students_add_attempt(batch->students, owner, task->name, version->id);
    }
    FOR_EACH (const Student, student, batch->index->students)
        if (student_grade(student, task->name)->attempts->len > 1)
            g_ptr_array_sort_with_data(student_grade(student, task->name)->attempts, compare_places,
                                       places);
    /* Somebody who is known only by an override keeps that row. */
    FOR_EACH (const Student, earlier, task->earlier->students)
        if ((folder_task_lacks_course(task) || batch->lacks_settings) &&
            task->state == TASK_CARRIED && grade_has_overrides(student_grade(earlier, task->name)))
            carry_student(batch, earlier, task->name);
    if (carry.absent && task->state == TASK_GRADED && !batch->options->pull_requests)
        batch_notice(batch, "Earlier results for %s that stay, though this source lacks them: %u.",
                     task->name, carry.absent);
    return true;
}

static void note_unlisted(Batch *batch, const FolderTask *task)
{
    if (task->state == TASK_DROPPED && task->earlier->state != TASK_DROPPED)
        batch_notice(batch,
                     "%s has left the gradebook, as the course no longer lists it. Its grades "
                     "come back if it is listed again.",
                     task->name);
    else if (task->state == TASK_CARRIED && !task->course_task && !batch->lacks_settings &&
             (task->course != FROM_NO_COURSE || batch->index->course))
        batch_notice(batch,
                     "%s keeps its points and deadlines, as this run has no course file that "
                     "lists it. To leave it out, delete results/%s.",
                     task->name, task->name);
}

bool carry_over(Batch *batch, GError **error)
{
    FOR_EACH (FolderTask, task, batch->index->tasks) {
        if (!task->earlier)
            continue;
        note_unlisted(batch, task);
        task->is_partial &= task->earlier->is_partial;
        /* A latecomer's folder says nothing about the groups in the earlier export. */
        task->hides_teammates |=
            task->earlier->hides_teammates && task->earlier->source != task->source;
        /* What a shard's source lacks is for the merge to keep. */
        const bool is_replaced = batch->options->shard.count && task->state == TASK_GRADED;
        if (task->state != TASK_DROPPED && !is_replaced && !carry_task(batch, task, error))
            return false;
    }
    FOR_EACH (const char, login, batch->staff)
        students_mark_staff(batch->students, login);
    return true;
}

static bool earlier_grade_stays(Batch *batch, const FolderTask *task, const Attempt *attempt)
{
    const bool is_empty = attempt_is_empty(attempt);
    if (batch->index->shard.count || (!isnan(attempt_earned(attempt)) && !is_empty))
        return false;
    const Origin *now = &attempt->origin;
    const Attempt *earlier = results_get(batch->folder, task->name, now->id, NULL);
    if (!earlier || !(attempt_earned(earlier) > 0))
        return false;
    const bool is_same_work = now->sha256 && now->sha256 == earlier->origin.sha256;
    /* If the very same commit has no answer now, the earlier run's settings were wrong. */
    if (is_empty)
        return !is_same_work && !(now->commit && now->commit == earlier->origin.commit);
    const bool has_failed = json_string_is(attempt->result, "verdict", "grader_error");
    const bool is_unusable =
        json_string_is(result_comment(attempt->result, NULL), "rule", "unusable");
    return task->fit == CLASS_DOES_NOT_FIT || (has_failed && is_same_work) ||
           (!now->sha256 && (has_failed || is_unusable));
}

bool carry_save_attempt(Batch *batch, const FolderTask *task, Attempt *attempt, GError **error)
{
    const char *id = attempt->origin.id;
    if (!earlier_grade_stays(batch, task, attempt)) {
        results_put(batch->folder, task->name, id, attempt);
        return results_write(batch->folder, task->name, id, error);
    }
    batch_notice_item(batch, "The earlier grade stays, as this run had nothing to put in its place",
                      "%s/%s (%.200s)", task->name, id,
                      json_string(result_comment(attempt->result, NULL), "message", "not graded"));
    batch->index->unplaced += !json_get(attempt->result, "score");
    attempt_free(attempt);
    return true;
}
