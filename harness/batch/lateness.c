#include "batch/lateness.h"

#include "base/error.h"
#include "base/text.h"
#include "course/deadline.h"

static gint64 take_unix_time(GDateTime *taken)
{
    g_autoptr(GDateTime) time = taken;
    return time ? g_date_time_to_unix(time) : 0;
}

gint64 lateness_deadline(const DatedWork *work)
{
    return take_unix_time(
        course_deadline(work->batch->course, work->task->course_task, work->student->person.group,
                        student_grade(work->student, work->task->name)->extension));
}

bool lateness_allows_fixes(const DatedWork *work)
{
    const FixPolicy policy = work->task->course_task->fixes;
    const gint64 deadline = policy == FIXES_AFTER_DEADLINE ? lateness_deadline(work) : 0;
    return policy == FIXES_ON || (deadline && g_get_real_time() / G_USEC_PER_SEC > deadline);
}

/* Whether nothing but the time of the push can decide it. */
static bool depends_on_push(const DatedWork *work, gint64 deadline)
{
    return !(work->task->course_task->on_time_by_opening && work->origin->opened_at) &&
           !times_is_by(work->origin->seen_at, deadline);
}

static gint64 handed_in(const DatedWork *work, gint64 deadline)
{
    const Origin *origin = work->origin;
    const char *by_instructor = student_grade(work->student, work->task->name)->handed_in;
    /* That time is about the work as it stands, not about an earlier version. */
    if (by_instructor && !origin->version_of)
        return take_unix_time(deadline_parse(by_instructor, work->batch->course->zone, NULL));
    const gint64 opened = times_parse(origin->opened_at), pushed = times_parse(origin->pushed_at);
    if (!depends_on_push(work, deadline))
        return opened ?: times_parse(origin->seen_at);
    /* Nothing is handed in before its pull request is opened, whenever it was pushed. */
    return opened > (pushed ?: deadline) ? opened : pushed;
}

Lateness lateness_of(const DatedWork *work)
{
    const gint64 deadline = lateness_deadline(work),
                 time = deadline ? handed_in(work, deadline) : 0;
    return !time ? LATENESS_UNKNOWN : time > deadline ? LATENESS_LATE : LATENESS_ON_TIME;
}

/* Returns the time in the course's zone. */
static GDateTime *set_time(cJSON *late, const char *key, gint64 time, const DatedWork *work)
{
    g_autoptr(GDateTime) utc = time ? g_date_time_new_from_unix_utc(time) : NULL;
    GDateTime *local = utc ? g_date_time_to_timezone(utc, work->batch->course->zone) : NULL;
    g_autofree char *text = local ? g_date_time_format(local, "%FT%T%:z") : NULL;
    json_set_string(late, key, text);
    return local;
}

cJSON *lateness_to_json(const DatedWork *work)
{
    static const char *const names[] = {"unknown", "on_time", "late"};
    const gint64 deadline = lateness_deadline(work);
    if (!deadline && !course_task_has_deadline(work->task->course_task))
        return NULL;
    cJSON *late = cJSON_CreateObject();
    json_set_string(late, "status", names[lateness_of(work)]);
    g_autoptr(GDateTime) due = set_time(late, "deadline", deadline, work);
    g_autoptr(GDateTime) time =
        set_time(late, "handed_in", due ? handed_in(work, deadline) : 0, work);
    json_set_number(late, "days", time ? deadline_days_late(due, time) : 0);
    return late;
}

/* A repository that is gone or closed to us has no proof. An outage must not pass for that. */
static cJSON *list_records(Batch *batch, const char *repository, const char *query, const char *key,
                           GError **error)
{
    if (!github_is_repository(repository))
        return cJSON_CreateArray();
    GitHub *github = batch_github(batch, error);
    if (!github)
        return NULL;
    g_autoptr(GError) cause = NULL;
    cJSON *list = github_list(github, key, &cause, "/repos/%s%s", repository, query);
    const int status = github_status(github);
    if (list || (status / 100 == 4 && status != 401 && !error_is(cause, ERROR_LIMIT)))
        return list ?: cJSON_CreateArray();
    return error_set_null(error, ERROR_MACHINE, "%s", cause->message);
}

cJSON *lateness_list_pushes(const DatedWork *work, GError **error)
{
    const Origin *origin = work->origin;
    return list_records(work->batch,
                        origin->pull_request ? origin->head_repository : origin->repository,
                        "/activity", NULL, error);
}

/* The record is the server's proof that the commit existed by its time, so the earliest counts. */
static void take_proof(Origin *origin, const char *time)
{
    if (times_parse(time) && !times_is_by(origin->pushed_at, times_parse(time)))
        origin->pushed_at = text_intern(time);
}

bool lateness_ask_checks(const DatedWork *work, GError **error)
{
    /* These follow a push within seconds, where they exist. */
    static const struct {
        const char *before_commit, *after_commit, *key;
    } kinds[] = {{"/commits/", "/check-suites", "check_suites"},
                 {"/actions/runs?head_sha=", "", "workflow_runs"}};
    Origin *origin = work->origin;
    const gint64 deadline = lateness_deadline(work);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds) && !times_is_by(origin->pushed_at, deadline); i++) {
        g_autofree char *query =
            g_strconcat(kinds[i].before_commit, origin->commit, kinds[i].after_commit, NULL);
        g_autoptr(cJSON) records =
            list_records(work->batch, origin->repository, query, kinds[i].key, error);
        if (!records)
            return false;
        JSON_FOREACH (record, records)
            take_proof(origin, json_string(record, "created_at", NULL));
    }
    return true;
}

static bool ask_github(const DatedWork *work, GError **error)
{
    g_autoptr(cJSON) pushes = lateness_list_pushes(work, error);
    JSON_FOREACH (push, pushes)
        if (json_string_is(push, "after", work->origin->commit))
            take_proof(work->origin, json_string(push, "timestamp", NULL));
    return pushes && lateness_ask_checks(work, error);
}

bool lateness_find_push(const DatedWork *work, GError **error)
{
    Origin *origin = work->origin;
    Times *times = work->batch->times;
    const gint64 deadline = origin->repository ? lateness_deadline(work) : 0;
    if (!deadline || !github_is_commit(origin->commit) || !depends_on_push(work, deadline))
        return true;
    g_autofree char *key = g_strconcat(origin->repository, "@", origin->commit, NULL);
    if (!times_get(times, key) && !origin->pushed_at && github_token() && !ask_github(work, error))
        return false;
    origin->pushed_at = times_keep_first(times, key, origin->pushed_at);
    return true;
}
