#include "batch/standings.h"

#include <math.h>

#include "batch/absence.h"
#include "batch/students.h"
#include "report/class.h"

/* Owns all that a Class borrows, but for what is the ledger's. */
typedef struct {
    Ledger *ledger;
    GPtrArray *blocks, *starter_lists;
} Builder;

static void *allocate(Builder *builder, const cJSON *one_for_each, size_t size)
{
    void *block = g_malloc0_n(cJSON_GetArraySize(one_for_each) + 1, size);
    g_ptr_array_add(builder->blocks, block);
    return block;
}

/* As without an override, which must not change the attempt that is shown. */
static double own_score(const ClassAttempt *attempt)
{
    const double waived = json_number(json_get(attempt->result, "late"), "waived", 0);
    return json_number(attempt->result, "earned", NAN) - attempt->penalty - waived;
}

static bool is_empty(const ClassAttempt *attempt)
{
    return json_string_is(attempt->result, "verdict", "not_submitted");
}

static bool is_later(const ClassAttempt *attempt, const ClassAttempt *other)
{
    const cJSON *facts[] = {json_get(attempt->result, "submission"),
                            json_get(other->result, "submission")};
    if (!json_get(facts[0], "version_of") != !json_get(facts[1], "version_of"))
        return !json_get(facts[0], "version_of");
    return json_number(facts[0], "pull_request", 0) >= json_number(facts[1], "pull_request", 0);
}

static bool displaces(const ClassAttempt *attempt, const ClassAttempt *counted, bool latest_counts,
                      double points)
{
    if (is_empty(attempt) != is_empty(counted))
        return is_empty(counted);
    if (latest_counts)
        return is_later(attempt, counted);
    /* An ungraded attempt could be the best, unless another has full points. */
    const double just_below_full = points - 0.006;
    const double score = isnan(own_score(attempt)) ? just_below_full : own_score(attempt);
    const double to_beat = isnan(own_score(counted)) ? just_below_full : own_score(counted);
    return score == to_beat ? is_later(attempt, counted) : score > to_beat;
}

static ClassAttempt attempt_from(const LedgerAttempt *saved)
{
    const cJSON *late = json_get(saved->result, "late");
    return (ClassAttempt){
        .result = saved->result,
        .files = saved->files,
        .url = json_string(json_get(saved->result, "submission"), "url", NULL),
        .time = json_string(late, "handed_in", NULL),
        .days_late = (int)json_number(late, "days", 0),
        .lateness_unknown = json_string_is(late, "status", "unknown"),
        .penalty = json_number(late, "penalty", 0),
    };
}

static bool build_grade(Builder *builder, const cJSON *task, const cJSON *student,
                        ClassGrade *grade, GError **error)
{
    const char *name = json_string(task, "name", "");
    const cJSON *entry = student_grade(student, name);
    const cJSON *ids = json_get(entry, "attempts"), *override = json_get(entry, "override");
    ClassAttempt *attempts = allocate(builder, ids, sizeof *attempts);
    grade->attempts = attempts;
    JSON_FOREACH (id, ids) {
        const LedgerAttempt *saved =
            ledger_attempt(builder->ledger, name, cJSON_GetStringValue(id) ?: "", error);
        if (!saved)
            return false;
        const size_t index = grade->attempt_count++;
        attempts[index] = attempt_from(saved);
        if (displaces(&attempts[index], &attempts[grade->counted],
                      json_string_is(task, "attempt", "latest"), json_number(task, "points", 0)))
            grade->counted = index;
    }
    grade->overridden = override != NULL;
    grade->override_reason = json_string(override, "reason", NULL);
    grade->handed_in = json_string(entry, "handed_in", NULL);
    grade->score = json_number(override, "score",
                               grade->attempt_count ? own_score(&attempts[grade->counted]) : 0);
    return true;
}

static bool build_student(Builder *builder, const cJSON *tasks, const cJSON *json,
                          ClassStudent *student, GError **error)
{
    ClassGrade *grade = allocate(builder, tasks, sizeof *grade);
    *student = (ClassStudent){
        .id = json_string(json, "id", ""),
        .name = json_string(json, "name", NULL),
        .group = json_string(json, "group", NULL),
        .email = json_string(json, "email", NULL),
        .login = json_string(json, "login", NULL),
        .github_id = json_string(json, "github_id", NULL),
        .lms_id = json_string(json, "lms_id", NULL),
        .sis_id = json_string(json, "sis_id", NULL),
        .grades = grade,
    };
    JSON_FOREACH (task, tasks)
        if (!build_grade(builder, task, json, grade++, error))
            return false;
    return true;
}

static void withhold_doubtful_zeros(const cJSON *list, ClassStudent *student, const cJSON *task,
                                    size_t column)
{
    g_autoptr(GHashTable) in_doubt = absence_in_doubt(list, task);
    JSON_FOREACH (json, list) {
        if (g_hash_table_contains(in_doubt, json))
            ((ClassGrade *)student->grades)[column].score = NAN;
        student++;
    }
}

static ClassTask build_task(Builder *builder, const cJSON *json)
{
    GPtrArray *starters = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(builder->starter_lists, starters);
    JSON_FOREACH (starter, json_get(json, "starters"))
        g_ptr_array_add(starters, ledger_decode(starter));
    return (ClassTask){json_string(json, "name", ""), json_string(json, "title", NULL),
                       json_number(json, "points", 0), starters};
}

bool standings_write_views(Ledger *ledger, GPtrArray *new_notices, GError **error)
{
    g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) starter_lists =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    Builder builder = {ledger, blocks, starter_lists};
    const cJSON *index = ledger_index(ledger), *task_list = json_get(index, "tasks");
    ClassTask *tasks = allocate(&builder, task_list, sizeof *tasks);
    ClassStudent *students = allocate(&builder, json_get(index, "students"), sizeof *students);
    const char **notices = allocate(&builder, json_get(index, "notices"), sizeof *notices);
    Class class = {json_string(index, "title", NULL),     tasks, 0, students, 0, notices,
                   json_get(index, "unapplied_overrides")};
    JSON_FOREACH (notice, json_get(index, "notices"))
        *notices++ = cJSON_GetStringValue(notice);
    JSON_FOREACH (task, task_list)
        tasks[class.task_count++] = build_task(&builder, task);
    JSON_FOREACH (student, json_get(index, "students"))
        if (!build_student(&builder, task_list, student, &students[class.student_count++], error))
            return false;
    size_t column = 0;
    JSON_FOREACH (task, task_list)
        withhold_doubtful_zeros(json_get(index, "students"), students, task, column++);
    return class_write_views(&class, ledger_folder(ledger), new_notices, error);
}
