#include "batch/versions.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

enum {
    ID_DIGITS = 10
};

typedef struct {
    Attempt *attempt; /* NULL when there is none. */
    bool is_listed;   /* Otherwise it lies in removed/. */
    Lateness lateness;
    gint64 known_by; /* The earliest Unix time at which it is known to have been there, or 0. */
} Version;

bool versions_compete(const DatedWork *work)
{
    return work->task->course_task->task && !work->task->counts_latest && lateness_deadline(work) &&
           !(work->task->course_task->on_time_by_opening && work->origin->opened_at);
}

static const char *content_of(const Origin *origin)
{
    return origin->commit ?: origin->sha256 ?: "";
}

void versions_rename(Origin *origin, const char *id)
{
    origin->id = text_intern_printf("%s@%.*s", id, ID_DIGITS, content_of(origin));
    origin->version_of = id;
}

bool versions_exist(const DatedWork *work)
{
    const char *id = work->origin->id;
    FOR_EACH (const char, other, student_grade(work->student, work->task->name)->attempts) {
        const char *rest = g_str_has_prefix(other, id) ? other + strlen(id) : "";
        if (*rest == '@' && strspn(rest + 1, "0123456789abcdef") == ID_DIGITS &&
            !rest[1 + ID_DIGITS])
            return true;
    }
    return false;
}

static char *first_seen_key(const DatedWork *work)
{
    const Origin *origin = work->origin;
    return g_strdup_printf("graded %s/%s@%s", work->task->name, origin->version_of ?: origin->id,
                           content_of(origin));
}

void versions_note_seen(const DatedWork *work)
{
    g_autofree char *key = first_seen_key(work);
    times_keep_first(work->batch->times, key,
                     *content_of(work->origin) ? work->batch->read_at : NULL);
}

/* Where GitHub knows no time, a run before the deadline is proof enough. */
static Version date_version(DatedWork work, Attempt *attempt, bool is_listed)
{
    work.origin = &attempt->origin;
    Version version = {attempt, is_listed, lateness_of(&work), 0};
    g_autofree char *key = first_seen_key(&work);
    const char *const times[] = {work.origin->pushed_at, work.origin->seen_at,
                                 times_get(work.batch->times, key)};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        if (!version.known_by || times_is_by(times[i], version.known_by))
            version.known_by = times_parse(times[i]);
    if (version.lateness == LATENESS_UNKNOWN && version.known_by &&
        version.known_by <= lateness_deadline(&work))
        version.lateness = LATENESS_ON_TIME;
    return version;
}

static bool has_score(const Version *version)
{
    return version->attempt && !isnan(attempt_earned(version->attempt));
}

/* Of several results for one version the later counts, unless only the earlier has a score. */
static void add_version(GPtrArray *pool, Version version)
{
    FOR_EACH (Version, known, pool)
        if (known->attempt->origin.id == version.attempt->origin.id) {
            *known = has_score(&version) || !has_score(known) ? version : *known;
            return;
        }
    g_ptr_array_add(pool, g_memdup2(&version, sizeof version));
}

/* A corrected roster may have pointed at somebody else's repository before. */
static bool is_other_version(const Origin *origin, const Origin *current)
{
    return *content_of(origin) && !g_str_equal(content_of(origin), content_of(current)) &&
           g_ascii_strcasecmp(origin->url ?: "", current->url ?: "") == 0;
}

static GPtrArray *list_versions(const DatedWork *work, const GPtrArray *replaced)
{
    GPtrArray *pool = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (Attempt, attempt, replaced) {
        Origin *origin = &attempt->origin;
        if (!is_other_version(origin, work->origin))
            continue;
        versions_rename(origin, work->origin->id);
        /* Only the instructor can have given this time. */
        if (!origin->opened_at && !origin->pushed_at)
            origin->pushed_at =
                text_intern(json_string(json_get(attempt->result, "late"), "handed_in", NULL));
        add_version(pool, date_version(*work, attempt, false));
    }
    FOR_EACH (const char, id, student_grade(work->student, work->task->name)->attempts) {
        Attempt *listed = results_get(work->batch->folder, work->task->name, id, NULL);
        if (listed && listed->origin.version_of == work->origin->id &&
            is_other_version(&listed->origin, work->origin))
            add_version(pool, date_version(*work, listed, true));
    }
    return pool;
}

static void keep_version(const DatedWork *work, const Version *version, GPtrArray *ids)
{
    if (!version->attempt || attempt_is_empty(version->attempt))
        return;
    const char *id = version->attempt->origin.id;
    text_list_add(ids, id);
    if (!version->is_listed)
        results_put(work->batch->folder, work->task->name, id, attempt_copy(version->attempt));
}

/* The work at the deadline was the last version known to be on time, or else the first that came
 * after it at no known time. Both compete, since doubt must not cost marks. */
static void add_competing_versions(const DatedWork *work, Attempt *attempt, GPtrArray *ids)
{
    const Lateness lateness = date_version(*work, attempt, true).lateness;
    if (lateness == LATENESS_ON_TIME)
        return;
    g_autoptr(GPtrArray) replaced =
        results_replaced(work->batch->folder, work->task->name, work->origin->id);
    g_autoptr(GPtrArray) pool = list_versions(work, replaced);
    Version on_time = {0}, undated = {0};
    FOR_EACH (const Version, each, pool) {
        if (each->lateness == LATENESS_ON_TIME && each->known_by >= on_time.known_by)
            on_time = *each;
        if (each->lateness == LATENESS_UNKNOWN &&
            (!undated.attempt || each->known_by < undated.known_by))
            undated = *each;
    }
    /* One without a score empties the cell, which only certain lateness is worth. */
    if (has_score(&on_time) || lateness == LATENESS_LATE)
        keep_version(work, &on_time, ids);
    if (has_score(&undated) && undated.known_by >= on_time.known_by)
        keep_version(work, &undated, ids);
}

bool versions_choose(Batch *batch, const FolderTask *task, Student *student)
{
    if (!student_grade(student, task->name)->attempts->len)
        return false;
    Grade *grade = student_open_grade(student, task->name);
    g_autoptr(GPtrArray) before = grade->attempts;
    GPtrArray *ids = g_ptr_array_new();
    FOR_EACH (const char, id, before) {
        Attempt *attempt = results_get(batch->folder, task->name, id, NULL);
        if (attempt && attempt->origin.version_of)
            continue;
        const DatedWork work = {batch, task, student, attempt ? &attempt->origin : NULL};
        if (attempt)
            versions_note_seen(&work);
        if (attempt && versions_compete(&work))
            add_competing_versions(&work, attempt, ids);
        text_list_add(ids, id);
    }
    grade->attempts = ids;
    return ids->len != before->len ||
           memcmp(ids->pdata, before->pdata, ids->len * sizeof(void *)) != 0;
}
