#include "batch/carry.h"

#include <string.h>

#include "base/error.h"
#include "batch/index.h"
#include "submission/pulls.h"

typedef struct {
    Batch *batch;
    const FolderTask *task;
    GHashTable *handins;   /* This run's for the task, by id. */
    GHashTable *owners;    /* Attempt's id -> student. */
    GHashTable *places;    /* Attempt's id -> its place in the earlier index, from 1. */
    GHashTable *newcomers; /* The hashes of the work that comes under a new id. */
    GPtrArray *versions;   /* LedgerAttempt. */
    GPtrArray *lost, *renamed;
    guint absent; /* Attempts that stay though the source lacks them. */
} Carry;

static void carry_clear(Carry *carry)
{
    g_hash_table_unref(carry->handins);
    g_hash_table_unref(carry->owners);
    g_hash_table_unref(carry->places);
    g_hash_table_unref(carry->newcomers);
    g_ptr_array_unref(carry->versions);
    g_ptr_array_unref(carry->lost);
    g_ptr_array_unref(carry->renamed);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Carry, carry_clear)

static cJSON *admit(const Carry *carry, const cJSON *earlier)
{
    /* Groups come afresh from the roster and the course file. */
    g_autoptr(cJSON) person = cJSON_Duplicate(earlier, true);
    cJSON_DeleteItemFromObjectCaseSensitive(person, "group");
    const char *id = json_string(earlier, "id", NULL);
    cJSON *student = students_admit(carry->batch->students, person, id, carry->task->name);
    /* Somebody whose row was taken out of the roster is not an absentee under another name. */
    if (!json_flag(student, "on_roster") && json_string_is(student, "id", id ?: "") &&
        (json_flag(earlier, "on_roster") || json_flag(earlier, "was_on_roster")))
        json_set_flag(student, "was_on_roster", true);
    return student;
}

/* This run read the pull request, and found it to be for another task. */
static bool is_withdrawn(const Carry *carry, const cJSON *facts)
{
    return carry->task->state == TASK_GRADED &&
           pulls_is_among(carry->batch->intake->pulls_read,
                          (int)json_number(facts, "pull_request", 0));
}

/* The instructor corrected the name of a file that matched nobody on the roster. */
static bool is_renamed(const Carry *carry, const cJSON *earlier, const cJSON *facts)
{
    const Batch *batch = carry->batch;
    const cJSON *known = students_find(batch->students, json_string(earlier, "id", ""), NULL);
    return batch->intake->roster && !json_flag(known, "on_roster") &&
           !json_get(facts, "pull_request") &&
           json_string_is(carry->task->earlier, "source", batch->source_hash ?: "") &&
           g_hash_table_contains(carry->newcomers, json_string(facts, "sha256", ""));
}

/* Without its result a student has no grade, which is not the same as a 0. */
static void note_lost(Carry *carry, const cJSON *earlier, const char *id, const GError *cause)
{
    if (id)
        g_ptr_array_add(carry->lost, (char *)id);
    if (json_flag(earlier, "on_roster") || !error_is(cause, ERROR_MISSING))
        json_set_flag(student_open_grade(admit(carry, earlier), carry->task->name), "is_lost",
                      true);
}

static bool check_same_author(const Carry *carry, const cJSON *earlier, const Handin *handin,
                              GError **error)
{
    const char *before = json_string(earlier, "github_id", NULL);
    const char *now = json_string(handin->person, "github_id", NULL);
    return !before || !now || g_str_equal(before, now) ||
           error_set(error, ERROR_USAGE,
                     "%s holds another author's %s, so it is for another repository: choose "
                     "another --out",
                     ledger_folder(carry->batch->ledger), handin->submission->id);
}

static void carry_attempt(Carry *carry, const cJSON *earlier, const char *id)
{
    const char *task = carry->task->name;
    g_autoptr(GError) cause = NULL;
    const LedgerAttempt *attempt = ledger_attempt(carry->batch->ledger, task, id, &cause);
    const cJSON *facts = attempt ? json_get(attempt->result, "submission") : NULL;
    if (!attempt) {
        note_lost(carry, earlier, id, cause);
    } else if (json_get(facts, "version_of")) {
        g_ptr_array_add(carry->versions, (void *)facts);
    } else if (is_renamed(carry, earlier, facts)) {
        g_ptr_array_add(carry->renamed, (char *)id);
    } else if (!is_withdrawn(carry, facts)) {
        cJSON *student = admit(carry, earlier);
        students_add_attempt(carry->batch->students, student, task, id);
        g_hash_table_insert(carry->owners, (char *)id, student);
        carry->absent++;
    }
}

static bool carry_student(Carry *carry, const cJSON *earlier, GError **error)
{
    const char *task = carry->task->name;
    JSON_FOREACH (item, student_attempts(earlier, task)) {
        const char *id = cJSON_GetStringValue(item) ?: "";
        const Handin *handin = g_hash_table_lookup(carry->handins, id);
        if (!handin)
            carry_attempt(carry, earlier, id);
        else if (!check_same_author(carry, earlier, handin, error))
            return false;
    }
    if (json_flag(student_grade(earlier, task), "is_lost") &&
        !json_first(student_attempts(earlier, task)))
        note_lost(carry, earlier, NULL, NULL);
    return true;
}

static guint place_of(const Carry *carry, const cJSON *id)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(carry->places, id->valuestring)) ?: G_MAXUINT;
}

static int compare_places(const void *left, const void *right, void *carry)
{
    const guint places[] = {place_of(carry, *(cJSON *const *)left),
                            place_of(carry, *(cJSON *const *)right)};
    return (places[0] > places[1]) - (places[0] < places[1]);
}

/* Attempts stand in the order in which they came, whichever source was read last. */
static void sort_attempts(Carry *carry, cJSON *student)
{
    cJSON *attempts = student_attempts(student, carry->task->name);
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    while (json_first(attempts))
        g_ptr_array_add(ids, cJSON_DetachItemFromArray(attempts, 0));
    g_ptr_array_sort_with_data(ids, compare_places, carry);
    for (guint i = 0; i < ids->len; i++)
        cJSON_AddItemToArray(attempts, ids->pdata[i]);
}

static void index_attempts(Carry *carry, const cJSON *students)
{
    guint place = 0;
    JSON_FOREACH (student, students)
        JSON_FOREACH (id, student_attempts(student, carry->task->name))
            g_hash_table_insert(carry->places, cJSON_GetStringValue(id) ?: "",
                                GUINT_TO_POINTER(++place));
    const GPtrArray *handins = carry->batch->intake->handins;
    for (guint i = 0; i < handins->len; i++) {
        Handin *handin = handins->pdata[i];
        const Submission *submission = handin->submission;
        if (handin->task != carry->task->course_task)
            continue;
        g_hash_table_insert(carry->handins, submission->id, handin);
        g_hash_table_insert(carry->owners, submission->id, handin->student);
        if (submission->sha256 && !g_hash_table_contains(carry->places, submission->id))
            g_hash_table_add(carry->newcomers, submission->sha256);
    }
}

static void write_notices(const Carry *carry)
{
    Intake *intake = carry->batch->intake;
    const char *task = carry->task->name;
    if (carry->absent && carry->task->state == TASK_GRADED && !intake->options->pull_requests)
        intake_notice(intake,
                      "Earlier results for %s that stay, though this source lacks them: %u.", task,
                      carry->absent);
    g_autofree char *lost =
        g_strdup_printf("Results for %s that are deleted or damaged, so no longer count", task);
    intake_notice_list(intake, lost, carry->lost);
    intake_notice_list(intake, "Not on the roster, and now handed in under another name",
                       carry->renamed);
}

static bool carry_task(Batch *batch, const FolderTask *task, GError **error)
{
    g_auto(Carry) carry = {
        .batch = batch,
        .task = task,
        .handins = g_hash_table_new(g_str_hash, g_str_equal),
        .owners = g_hash_table_new(g_str_hash, g_str_equal),
        .places = g_hash_table_new(g_str_hash, g_str_equal),
        .newcomers = g_hash_table_new(g_str_hash, g_str_equal),
        .versions = g_ptr_array_new(),
        .lost = g_ptr_array_new(),
        .renamed = g_ptr_array_new(),
    };
    index_attempts(&carry, task->earlier_students);
    JSON_FOREACH (earlier, task->earlier_students)
        if (!carry_student(&carry, earlier, error))
            return false;
    for (guint i = 0; i < carry.versions->len; i++) {
        const cJSON *facts = carry.versions->pdata[i];
        cJSON *owner = g_hash_table_lookup(carry.owners, json_string(facts, "version_of", ""));
        if (owner)
            students_add_attempt(batch->students, owner, task->name, json_string(facts, "id", ""));
    }
    for (guint i = 0; i < students_count(batch->students); i++)
        sort_attempts(&carry, students_at(batch->students, i));
    /* Somebody who is known only by an override keeps that row. */
    JSON_FOREACH (earlier, task->earlier_students)
        if (task->keeps_terms && student_has_overrides(earlier, task->name))
            admit(&carry, earlier);
    write_notices(&carry);
    return true;
}

bool carry_over(Batch *batch, GError **error)
{
    for (guint i = 0; i < batch->tasks->len; i++) {
        const FolderTask *task = &g_array_index(batch->tasks, FolderTask, i);
        /* What a shard's source lacks is for the merge to keep. */
        const bool is_replaced = batch->options->shard.count && task->state == TASK_GRADED;
        if (task->earlier && task->state != TASK_DROPPED && !is_replaced &&
            !carry_task(batch, task, error))
            return false;
    }
    return true;
}

static bool has_rule(const cJSON *result, const char *rule)
{
    return json_string_is(json_first(json_get(result, "comments")), "rule", rule);
}

static bool are_equal(const cJSON *facts, const cJSON *other, const char *key)
{
    return json_string(facts, key, NULL) && json_string_is(other, key, json_string(facts, key, ""));
}

bool carry_keeps_earlier(Ledger *ledger, const cJSON *result, bool task_is_in_doubt,
                         GPtrArray *kept, size_t *ungraded)
{
    const bool is_empty = json_string_is(result, "verdict", "not_submitted");
    if (json_get(result, "earned") && !is_empty)
        return false;
    const cJSON *facts = json_get(result, "submission");
    const char *task = json_string(result, "task", ""), *id = json_string(facts, "id", "");
    const LedgerAttempt *earlier = ledger_attempt(ledger, task, id, NULL);
    if (!earlier || json_number(earlier->result, "earned", 0) <= 0)
        return false;
    const cJSON *earlier_facts = json_get(earlier->result, "submission");
    const bool has_failed = json_string_is(result, "verdict", "grader_error");
    const bool is_out_of_reach =
        !json_get(facts, "sha256") && (has_failed || has_rule(result, "unusable"));
    const bool is_same_work = are_equal(facts, earlier_facts, "sha256");
    /* If the very same commit has no answer now, the earlier run's settings were wrong. */
    if (is_empty ? is_same_work || are_equal(facts, earlier_facts, "commit")
                 : !task_is_in_doubt && !is_out_of_reach && !(has_failed && is_same_work))
        return false;
    const cJSON *comment = json_first(json_get(result, "comments"));
    g_ptr_array_add(kept, g_strdup_printf("%s/%s (%.200s)", task, id,
                                          json_string(comment, "message", "not graded")));
    *ungraded += !json_get(result, "score");
    return true;
}
