#include "batch/lateness.h"

#include "base/error.h"
#include "batch/students.h"
#include "course/deadline.h"

DatedWork lateness_work(const Course *course, const Handin *handin)
{
    return (DatedWork){course, handin->task, handin->student, handin->facts};
}

GDateTime *lateness_deadline(const DatedWork *work)
{
    const cJSON *grade = student_grade(work->student, work->task->task->name);
    return course_deadline(work->course, work->task, json_string(work->student, "group", NULL),
                           json_get(grade, "extension"));
}

/* Whether nothing but the time of the push can settle it. */
static bool depends_on_push(const DatedWork *work, GDateTime *deadline)
{
    if (work->task->on_time_by_opening && json_get(work->facts, "opened_at"))
        return false;
    g_autoptr(GDateTime) seen = times_at(work->facts, "seen_at");
    return !seen || g_date_time_compare(seen, deadline) > 0;
}

static GDateTime *handed_in(const DatedWork *work, GDateTime *deadline)
{
    const cJSON *grade = student_grade(work->student, work->task->task->name);
    const char *by_instructor = json_string(grade, "handed_in", NULL);
    /* That time is about the work as it stands, not about an earlier version. */
    if (by_instructor && !json_get(work->facts, "version_of"))
        return deadline_parse(by_instructor, work->course->zone, NULL);
    g_autoptr(GDateTime) opened = times_at(work->facts, "opened_at");
    if (!depends_on_push(work, deadline))
        return opened ? g_steal_pointer(&opened) : times_at(work->facts, "seen_at");
    g_autoptr(GDateTime) pushed = times_at(work->facts, "pushed_at");
    /* Nothing is handed in before its pull request is opened, whenever it was pushed. */
    if (opened && g_date_time_compare(opened, pushed ? pushed : deadline) > 0)
        return g_steal_pointer(&opened);
    return g_steal_pointer(&pushed);
}

static void set_time(cJSON *object, const char *key, GDateTime *time, GTimeZone *zone)
{
    g_autoptr(GDateTime) local = time ? g_date_time_to_timezone(time, zone) : NULL;
    g_autofree char *text = local ? g_date_time_format(local, "%FT%T%:z") : NULL;
    json_set_string(object, key, text);
}

cJSON *lateness_of(const DatedWork *work)
{
    g_autoptr(GDateTime) deadline = lateness_deadline(work);
    if (!deadline && !course_task_has_deadline(work->task))
        return NULL;
    g_autoptr(GDateTime) time = deadline ? handed_in(work, deadline) : NULL;
    const int days = time ? deadline_days_late(deadline, time) : 0;
    cJSON *late = cJSON_CreateObject();
    json_set_string(late, "status", !time ? "unknown" : days ? "late" : "on_time");
    set_time(late, "deadline", deadline, work->course->zone);
    set_time(late, "handed_in", time, work->course->zone);
    json_set_number(late, "days", days);
    return late;
}

void lateness_note_facts(Handin *handin, Times *times)
{
    cJSON *facts = handin->facts;
    json_set_string(facts, "commit", handin->submission->commit);
    json_set_string(facts, "sha256", handin->submission->sha256);
    if (handin->pushed_to)
        json_set_string(facts, "head_repository", handin->pushed_to);
    /* A pull request's "updated_at" moves with every review, our own included. */
    g_autofree char *key =
        g_strdup_printf("seen %s#%.0f@%s", json_string(facts, "repository", ""),
                        json_number(facts, "pull_request", 0), json_string(facts, "commit", ""));
    const char *seen = times_keep_first(times, key, json_string(facts, "updated_at", NULL));
    if (seen)
        json_set_string(facts, "seen_at", seen);
    cJSON_DeleteItemFromObjectCaseSensitive(facts, "updated_at");
}

/* A repository that is gone or closed to us has no proof. An outage must not pass for that. */
static cJSON *list_records(Intake *intake, const char *repository, const char *query,
                           const char *key, GError **error)
{
    if (!github_is_repository(repository))
        return cJSON_CreateArray();
    GitHub *github = intake_github(intake, error);
    if (!github)
        return NULL;
    g_autoptr(GError) cause = NULL;
    cJSON *list = github_list(github, key, &cause, "/repos/%s%s", repository, query);
    const int status = github_status(github);
    if (list || (status / 100 == 4 && status != 401 && !error_is(cause, ERROR_LIMIT)))
        return list ?: cJSON_CreateArray();
    error_set(error, ERROR_MACHINE, "%s", cause->message);
    return NULL;
}

cJSON *lateness_list_pushes(const cJSON *facts, Intake *intake, GError **error)
{
    const char *key = json_get(facts, "pull_request") ? "head_repository" : "repository";
    return list_records(intake, json_string(facts, key, NULL), "/activity", NULL, error);
}

static bool was_pushed_by(const cJSON *facts, GDateTime *moment)
{
    g_autoptr(GDateTime) pushed = times_at(facts, "pushed_at");
    return pushed && g_date_time_compare(pushed, moment) <= 0;
}

/* The record is the server's proof that the commit existed by its time, so the earliest counts. */
static void take_proof(cJSON *facts, const cJSON *record, const char *time_key)
{
    g_autoptr(GDateTime) time = times_at(record, time_key);
    if (time && !was_pushed_by(facts, time))
        json_set_copy(facts, "pushed_at", json_get(record, time_key));
}

bool lateness_ask_checks(cJSON *facts, GDateTime *deadline, Intake *intake, GError **error)
{
    /* These follow a push within seconds, where they exist. The commit goes in place of "*". */
    static const struct {
        const char *query, *key;
    } kinds[] = {{"/commits/*/check-suites", "check_suites"},
                 {"/actions/runs?head_sha=*", "workflow_runs"}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds) && !was_pushed_by(facts, deadline); i++) {
        g_autoptr(GString) query = g_string_new(kinds[i].query);
        g_string_replace(query, "*", json_string(facts, "commit", ""), 1);
        g_autoptr(cJSON) records = list_records(intake, json_string(facts, "repository", NULL),
                                                query->str, kinds[i].key, error);
        if (!records)
            return false;
        JSON_FOREACH (record, records)
            take_proof(facts, record, "created_at");
    }
    return true;
}

static bool ask_github(cJSON *facts, GDateTime *deadline, Intake *intake, GError **error)
{
    g_autoptr(cJSON) pushes = lateness_list_pushes(facts, intake, error);
    JSON_FOREACH (push, pushes)
        if (json_string_is(push, "after", json_string(facts, "commit", "")))
            take_proof(facts, push, "timestamp");
    return pushes && lateness_ask_checks(facts, deadline, intake, error);
}

bool lateness_find_push(const DatedWork *work, Intake *intake, Times *times, GError **error)
{
    const char *repository = json_string(work->facts, "repository", NULL);
    const char *commit = json_string(work->facts, "commit", NULL);
    g_autoptr(GDateTime) deadline = lateness_deadline(work);
    if (!deadline || !repository || !github_is_commit(commit) || !depends_on_push(work, deadline))
        return true;
    g_autofree char *key = g_strconcat(repository, "@", commit, NULL);
    if (!times_get(times, key) && !json_get(work->facts, "pushed_at") && github_token() &&
        !ask_github(work->facts, deadline, intake, error))
        return false;
    const char *time = times_keep_first(times, key, json_string(work->facts, "pushed_at", NULL));
    if (time)
        json_set_string(work->facts, "pushed_at", time);
    return true;
}
