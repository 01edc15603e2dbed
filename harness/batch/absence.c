#include "batch/absence.h"

#include <string.h>

#include "base/text.h"
#include "batch/students.h"

/* What is known of those who handed work in and are not on the roster. */
typedef struct {
    bool from_github, from_canvas, from_anybody, from_unknown_author;
    GHashTable *logins, *names; /* Folded. */
} Strangers;

static void remember(GHashTable *set, const cJSON *student, const char *key)
{
    if (json_string(student, key, NULL))
        g_hash_table_add(set, text_fold(json_string(student, key, NULL)));
}

static bool is_among(GHashTable *set, const cJSON *student, const char *key)
{
    const char *value = json_string(student, key, NULL);
    g_autofree char *folded = value ? text_fold(value) : NULL;
    return folded && g_hash_table_contains(set, folded);
}

/* A pull request whose author only GitHub could tell, or has forgotten, is a row by itself. */
static bool is_unknown_author(const cJSON *student)
{
    const char *id = json_string(student, "id", "");
    return !json_flag(student, "on_roster") && !json_get(student, "github_id") &&
           g_str_has_prefix(id, "pr-") && g_ascii_isdigit(id[strlen("pr-")]);
}

/* Only numeric ids tell two people apart: names and logins get mistyped. */
static bool could_be_a_stranger(const Strangers *strangers, const cJSON *student)
{
    const bool has_github_id = json_get(student, "github_id");
    const bool has_canvas_id = json_get(student, "lms_id");
    if (strangers->from_unknown_author || is_unknown_author(student))
        return true;
    if (!json_flag(student, "on_roster"))
        return !has_github_id && !has_canvas_id && is_among(strangers->names, student, "name");
    return strangers->from_anybody || (strangers->from_canvas && !has_canvas_id) ||
           (strangers->from_github && !has_github_id) ||
           is_among(strangers->logins, student, "login");
}

const char *absence_doubt_of_task(const cJSON *task_entry)
{
    if (json_flag(task_entry, "is_ungraded"))
        return "No score until the task is graded.";
    if (cJSON_IsFalse(json_get(task_entry, "has_answers")))
        return "No score until the task fits the class.";
    if (json_flag(task_entry, "hides_teammates"))
        return "No score, since they may belong to a group that handed work in.";
    return json_flag(task_entry, "is_partial") ? "No score until a run without --pr." : NULL;
}

GHashTable *absence_in_doubt(const cJSON *students, const cJSON *task_entry)
{
    const char *task = json_string(task_entry, "name", "");
    g_autoptr(GHashTable) logins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Strangers strangers = {.logins = logins, .names = names};
    JSON_FOREACH (student, students) {
        if (!student_is_stranger(student) || !json_first(student_attempts(student, task)))
            continue;
        if (json_get(student, "github_id"))
            strangers.from_github = true;
        else if (json_get(student, "lms_id"))
            strangers.from_canvas = true;
        else
            strangers.from_anybody = true;
        strangers.from_unknown_author |= is_unknown_author(student);
        remember(logins, student, "login");
        remember(names, student, "name");
    }
    GHashTable *in_doubt = g_hash_table_new(NULL, NULL);
    JSON_FOREACH (student, students)
        if (!json_first(student_attempts(student, task)) &&
            !json_get(student_grade(student, task), "override") &&
            (absence_doubt_of_task(task_entry) ||
             json_flag(student_grade(student, task), "is_lost") ||
             could_be_a_stranger(&strangers, student)))
            g_hash_table_add(in_doubt, (void *)student);
    return in_doubt;
}
