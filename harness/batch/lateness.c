#include "batch/lateness.h"

#include "base/error.h"
#include "batch/progress.h"
#include "batch/students.h"
#include "task/deadline.h"

enum {
    PUSH_TIMES_MAX_BYTES = 64 << 20
};

static GDateTime *time_at(const cJSON *object, const char *key)
{
    const char *text = json_string(object, key, NULL);
    return text ? g_date_time_new_from_iso8601(text, NULL) : NULL;
}

static GDateTime *deadline_of(const Course *course, const Handin *handin)
{
    const cJSON *grade = student_grade(handin->student, handin->task->task->name);
    return course_deadline(course, handin->task, json_string(handin->student, "group", NULL),
                           json_get(grade, "extension"));
}

/* Whether nothing but the time of the push can settle it. */
static bool depends_on_push(const Handin *handin, GDateTime *deadline)
{
    if (handin->task->on_time_by_opening && json_get(handin->facts, "opened_at"))
        return false;
    g_autoptr(GDateTime) updated = time_at(handin->facts, "updated_at");
    return !updated || g_date_time_compare(updated, deadline) > 0;
}

static GDateTime *handed_in(const Course *course, const Handin *handin, GDateTime *deadline)
{
    const cJSON *grade = student_grade(handin->student, handin->task->task->name);
    const char *by_instructor = json_string(grade, "handed_in", NULL);
    if (by_instructor)
        return deadline_parse(by_instructor, course->zone, NULL);
    g_autoptr(GDateTime) opened = time_at(handin->facts, "opened_at");
    if (!depends_on_push(handin, deadline))
        return g_steal_pointer(&opened);
    g_autoptr(GDateTime) pushed = time_at(handin->facts, "pushed_at");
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

cJSON *lateness_of(const Course *course, const Handin *handin)
{
    g_autoptr(GDateTime) deadline = deadline_of(course, handin);
    if (!deadline && !course_task_has_deadline(handin->task))
        return NULL;
    g_autoptr(GDateTime) time = deadline ? handed_in(course, handin, deadline) : NULL;
    const int days = time ? deadline_days_late(deadline, time) : 0;
    cJSON *late = cJSON_CreateObject();
    json_set_string(late, "status", !time ? "unknown" : days ? "late" : "on_time");
    set_time(late, "deadline", deadline, course->zone);
    set_time(late, "handed_in", time, course->zone);
    json_set_number(late, "days", days);
    return late;
}

/* Each item is the server's proof that the commit existed by its time. */
typedef struct {
    const char *query; /* After /repos/OWNER/NAME; the commit goes in place of "*". */
    const char *list_key, *commit_key, *time_key;
    bool asks_fork;
} Witness;

/* The first is the push itself. The others follow a push within seconds, where they exist. */
static const Witness WITNESSES[] = {
    {"/activity?per_page=100", NULL, "after", "timestamp", true},
    {"/commits/*/check-suites?per_page=100", "check_suites", NULL, "created_at", false},
    {"/actions/runs?per_page=100&head_sha=*", "workflow_runs", NULL, "created_at", false},
};

static bool ask_witness(GitHub *github, const Witness *witness, const Handin *handin,
                        GError **error)
{
    const char *commit = handin->submission->commit;
    const char *repository = witness->asks_fork && json_get(handin->facts, "pull_request")
                                 ? handin->pushed_to
                                 : json_string(handin->facts, "repository", NULL);
    if (!github_is_repository(repository))
        return true;
    g_autoptr(GString) query = g_string_new(witness->query);
    g_string_replace(query, "*", commit, 1);
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) answer = github_get(github, &cause, "/repos/%s%s", repository, query->str);
    JSON_FOREACH (item, witness->list_key ? json_get(answer, witness->list_key) : answer) {
        g_autoptr(GDateTime) time = time_at(item, witness->time_key);
        g_autoptr(GDateTime) earliest = time_at(handin->facts, "pushed_at");
        if (time && (!witness->commit_key || json_string_is(item, witness->commit_key, commit)) &&
            (!earliest || g_date_time_compare(time, earliest) < 0))
            json_set_copy(handin->facts, "pushed_at", json_get(item, witness->time_key));
    }
    /* A repository that is gone or closed to us has no proof. An outage must not pass for that. */
    const int status = github_status(github);
    const bool has_no_proof = status / 100 == 4 && status != 401 && !error_is(cause, ERROR_LIMIT);
    return answer || has_no_proof || error_set(error, ERROR_MACHINE, "%s", cause->message);
}

/* The earliest proof counts, so only lateness needs every witness. */
static bool ask_github(Intake *intake, const Handin *handin, GDateTime *deadline, GError **error)
{
    GitHub *github = intake_github(intake, error);
    for (size_t i = 0; github && i < G_N_ELEMENTS(WITNESSES); i++) {
        if (!ask_witness(github, &WITNESSES[i], handin, error))
            return false;
        g_autoptr(GDateTime) pushed = time_at(handin->facts, "pushed_at");
        if (pushed && g_date_time_compare(pushed, deadline) <= 0)
            break;
    }
    return github != NULL;
}

bool lateness_find_pushes(const Course *course, Intake *intake, const char *path, GError **error)
{
    g_autoptr(cJSON) kept = json_load(path, PUSH_TIMES_MAX_BYTES, NULL);
    if (!cJSON_IsObject(kept)) {
        cJSON_Delete(kept);
        kept = cJSON_CreateObject();
    }
    g_autoptr(GHashTable) times = g_hash_table_new(g_str_hash, g_str_equal);
    JSON_FOREACH (item, kept)
        g_hash_table_insert(times, item->string, cJSON_GetStringValue(item));

    g_autoptr(Progress) progress = progress_new("Asking when", intake->handins->len);
    bool succeeded = true, has_news = false;
    for (guint i = 0; succeeded && i < intake->handins->len; i++, progress_step(progress)) {
        const Handin *handin = intake->handins->pdata[i];
        const char *repository = json_string(handin->facts, "repository", NULL);
        g_autoptr(GDateTime) deadline = deadline_of(course, handin);
        if (!deadline || !repository || !handin->submission->commit ||
            !depends_on_push(handin, deadline))
            continue;
        g_autofree char *key = g_strconcat(repository, "@", handin->submission->commit, NULL);
        const char *time = g_hash_table_lookup(times, key);
        if (time)
            json_set_string(handin->facts, "pushed_at", time);
        else if (github_token())
            succeeded = ask_github(intake, handin, deadline, error);
        if (succeeded && !time && (time = json_string(handin->facts, "pushed_at", NULL))) {
            const cJSON *item = cJSON_AddStringToObject(kept, key, time);
            g_hash_table_insert(times, item->string, item->valuestring);
            has_news = true;
        }
    }
    return (!has_news || json_save(kept, path, succeeded ? error : NULL)) && succeeded;
}
