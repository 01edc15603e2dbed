#include "batch/versions.h"

#include <string.h>

enum {
    ID_DIGITS = 10
};

typedef enum {
    TIMING_ON_TIME,
    TIMING_UNKNOWN,
    TIMING_LATE
} Timing;

typedef struct {
    char *id;
    const LedgerAttempt *attempt;
    bool is_listed; /* Otherwise it lies in removed/. */
    Timing timing;
    gint64 known_by; /* The earliest Unix time at which it is known to have been there, or 0. */
} Version;

bool versions_compete(const DatedWork *work)
{
    g_autoptr(GDateTime) deadline = lateness_deadline(work);
    return deadline && !work->task->counts_latest &&
           !(work->task->on_time_by_opening && json_get(work->facts, "opened_at"));
}

static const char *content_of(const cJSON *facts)
{
    return json_string(facts, "commit", json_string(facts, "sha256", ""));
}

char *versions_id(const char *id, const cJSON *facts)
{
    return g_strdup_printf("%s@%.*s", id, ID_DIGITS, content_of(facts));
}

bool versions_exist(const cJSON *student, const char *task, const char *id)
{
    JSON_FOREACH (attempt, student_attempts(student, task)) {
        const char *other = attempt->valuestring;
        const char *rest = g_str_has_prefix(other, id) ? other + strlen(id) : "";
        if (*rest == '@' && strspn(rest + 1, "0123456789abcdef") == ID_DIGITS &&
            !rest[1 + ID_DIGITS])
            return true;
    }
    return false;
}

static cJSON *facts_of(const LedgerAttempt *attempt)
{
    return json_get(attempt->result, "submission");
}

static char *first_seen_key(const CourseTask *task, const char *id, const cJSON *facts)
{
    return g_strdup_printf("graded %s/%s@%s", task->task->name, id, content_of(facts));
}

void versions_note_seen(Batch *batch, const CourseTask *task, const char *id, const cJSON *facts)
{
    g_autofree char *key = first_seen_key(task, id, facts);
    times_keep_first(batch->times, key, *content_of(facts) ? batch->read_at : NULL);
}

static gint64 earlier_of(gint64 known, const char *text)
{
    g_autoptr(GDateTime) time = text ? g_date_time_new_from_iso8601(text, NULL) : NULL;
    const gint64 other = time ? g_date_time_to_unix(time) : 0;
    return !known || (other && other < known) ? other : known;
}

/* Where GitHub knows no time, a run before the deadline is proof enough. */
static void date_version(Version *version, const Batch *batch, DatedWork work, const char *id)
{
    work.facts = facts_of(version->attempt);
    g_autofree char *key = first_seen_key(work.task, id, work.facts);
    const char *const times[] = {json_string(work.facts, "pushed_at", NULL),
                                 json_string(work.facts, "seen_at", NULL),
                                 times_get(batch->times, key)};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        version->known_by = earlier_of(version->known_by, times[i]);
    g_autoptr(cJSON) late = lateness_of(&work);
    g_autoptr(GDateTime) deadline = lateness_deadline(&work);
    const bool was_there = version->known_by && version->known_by <= g_date_time_to_unix(deadline);
    version->timing = json_string_is(late, "status", "late")                   ? TIMING_LATE
                      : json_string_is(late, "status", "on_time") || was_there ? TIMING_ON_TIME
                                                                               : TIMING_UNKNOWN;
}

static void version_clear(void *version)
{
    g_free(((Version *)version)->id);
}

/* Of several results for one version the later counts, unless only the earlier has a score. */
static void add_version(GArray *pool, const char *id, const LedgerAttempt *attempt, bool is_listed)
{
    const Version version = {
        .id = versions_id(id, facts_of(attempt)), .attempt = attempt, .is_listed = is_listed};
    for (guint i = 0; i < pool->len; i++) {
        Version *known = &g_array_index(pool, Version, i);
        if (!g_str_equal(known->id, version.id))
            continue;
        if (json_get(attempt->result, "earned") || !json_get(known->attempt->result, "earned")) {
            known->attempt = attempt;
            known->is_listed = is_listed;
        }
        g_free(version.id);
        return;
    }
    g_array_append_val(pool, version);
}

/* A corrected roster may have pointed at somebody else's repository before. */
static bool is_other_version(const LedgerAttempt *attempt, const cJSON *current)
{
    const cJSON *facts = facts_of(attempt);
    return *content_of(facts) && !g_str_equal(content_of(facts), content_of(current)) &&
           g_ascii_strcasecmp(json_string(facts, "url", ""), json_string(current, "url", "")) == 0;
}

static void restate_as_version(const LedgerAttempt *attempt, const char *id)
{
    cJSON *facts = facts_of(attempt);
    g_autofree char *own_id = versions_id(id, facts);
    json_set_string(facts, "id", own_id);
    json_set_string(facts, "version_of", id);
    /* Only the instructor can have given this time. */
    const cJSON *given = json_get(json_get(attempt->result, "late"), "handed_in");
    if (given && !json_get(facts, "opened_at") && !json_get(facts, "pushed_at"))
        json_set_copy(facts, "pushed_at", given);
}

/* The work at the deadline was the last version known to be on time, or else the first that came
 * after it at no known time. Both compete, since doubt must not cost marks. */
static void pick(GArray *pool, Version **on_time, Version **undated)
{
    for (guint i = 0; i < pool->len; i++) {
        Version *each = &g_array_index(pool, Version, i);
        if (each->timing == TIMING_ON_TIME && (!*on_time || each->known_by >= (*on_time)->known_by))
            *on_time = each;
        if (each->timing == TIMING_UNKNOWN && (!*undated || each->known_by < (*undated)->known_by))
            *undated = each;
    }
    if (*on_time && *undated && (*undated)->known_by < (*on_time)->known_by)
        *undated = NULL;
}

static bool has_score(const Version *version)
{
    return version && json_get(version->attempt->result, "earned");
}

static void keep_version(Batch *batch, const char *task, const Version *version, cJSON *ids)
{
    if (!version || json_string_is(version->attempt->result, "verdict", "not_submitted"))
        return;
    cJSON_AddItemToArray(ids, cJSON_CreateString(version->id));
    if (version->is_listed)
        return;
    g_autofree char *key = g_strconcat(task, "/", version->id, NULL);
    g_hash_table_remove(batch->scored, key);
    ledger_hold(batch->ledger, task, version->id, cJSON_Duplicate(version->attempt->result, true),
                version->attempt->files);
}

/* Adds to ids the versions of one attempt that compete with it. */
static void choose_for(Batch *batch, const DatedWork *work, const char *id,
                       const LedgerAttempt *attempt, cJSON *ids)
{
    const char *task = work->task->task->name;
    Version current = {.attempt = attempt};
    date_version(&current, batch, *work, id);
    if (current.timing == TIMING_ON_TIME)
        return;
    g_autoptr(GArray) pool = g_array_new(false, false, sizeof(Version));
    g_array_set_clear_func(pool, version_clear);
    g_autoptr(GPtrArray) replaced = ledger_replaced(batch->ledger, task, id);
    for (guint i = 0; i < replaced->len; i++)
        if (is_other_version(replaced->pdata[i], work->facts)) {
            restate_as_version(replaced->pdata[i], id);
            add_version(pool, id, replaced->pdata[i], false);
        }
    JSON_FOREACH (other, student_attempts(work->student, task)) {
        const LedgerAttempt *listed = ledger_attempt(batch->ledger, task, other->valuestring, NULL);
        if (listed && json_string_is(facts_of(listed), "version_of", id) &&
            is_other_version(listed, work->facts))
            add_version(pool, id, listed, true);
    }
    for (guint i = 0; i < pool->len; i++)
        date_version(&g_array_index(pool, Version, i), batch, *work, id);
    Version *on_time = NULL, *undated = NULL;
    pick(pool, &on_time, &undated);
    /* One without a score empties the cell, which only certain lateness is worth. */
    if (has_score(on_time) || current.timing == TIMING_LATE)
        keep_version(batch, task, on_time, ids);
    if (has_score(undated))
        keep_version(batch, task, undated, ids);
}

void versions_choose(Batch *batch, const CourseTask *task, cJSON *student)
{
    const char *name = task->task->name;
    if (!student_attempts(student, name))
        return;
    cJSON *ids = cJSON_CreateArray();
    JSON_FOREACH (item, student_attempts(student, name)) {
        const char *id = item->valuestring;
        const LedgerAttempt *attempt = ledger_attempt(batch->ledger, name, id, NULL);
        const DatedWork work = {batch->course, task, student, attempt ? facts_of(attempt) : NULL};
        if (json_get(work.facts, "version_of"))
            continue;
        versions_note_seen(batch, task, id, work.facts);
        if (attempt && versions_compete(&work))
            choose_for(batch, &work, id, attempt, ids);
        cJSON_AddItemToArray(ids, cJSON_CreateString(id));
    }
    json_set(student_grade(student, name), "attempts", ids);
}
