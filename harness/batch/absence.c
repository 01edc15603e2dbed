#include "batch/absence.h"

#include <string.h>

#include "base/list.h"
#include "base/text.h"

/* What is known of those who handed work in and are not on the roster. */
typedef struct {
    bool from_github, from_canvas, from_anybody, from_unknown_author;
    GHashTable *logins, *names; /* Folded. */
} Strangers;

static bool is_among(GHashTable *set, const char *text)
{
    g_autofree char *folded = text ? text_fold(text) : NULL;
    return folded && g_hash_table_contains(set, folded);
}

/* A pull request whose author only GitHub could tell, or has forgotten, is a row by itself. */
static bool is_unknown_author(const Student *student)
{
    const char *id = student->person.id;
    return !student->on_roster && !student->person.github_id && g_str_has_prefix(id, "pr-") &&
           g_ascii_isdigit(id[strlen("pr-")]);
}

static void add_stranger(Strangers *strangers, const Student *student)
{
    const Person *person = &student->person;
    strangers->from_github |= person->github_id != NULL;
    strangers->from_canvas |= !person->github_id && person->lms_id;
    strangers->from_anybody |= !person->github_id && !person->lms_id;
    strangers->from_unknown_author |= is_unknown_author(student);
    if (person->login)
        g_hash_table_add(strangers->logins, text_fold(person->login));
    if (person->name)
        g_hash_table_add(strangers->names, text_fold(person->name));
}

/* Only numeric ids tell two people apart: names and logins get mistyped. */
static bool could_be_a_stranger(const Strangers *strangers, const Student *student)
{
    const Person *person = &student->person;
    if (strangers->from_unknown_author || is_unknown_author(student))
        return true;
    if (!student->on_roster)
        return !person->github_id && !person->lms_id && is_among(strangers->names, person->name);
    return strangers->from_anybody || (strangers->from_canvas && !person->lms_id) ||
           (strangers->from_github && !person->github_id) ||
           is_among(strangers->logins, person->login);
}

static const char *doubt_of(const Strangers *strangers, const FolderTask *task,
                            const Student *student)
{
    if (task->state == TASK_UNGRADED)
        return "No score until the task is graded.";
    if (task->fit == CLASS_DOES_NOT_FIT)
        return "No score until the task fits the class.";
    if (task->hides_teammates)
        return "No score, since they may belong to a group that handed work in.";
    if (task->is_partial)
        return "No score until a run without --pr.";
    if (student_grade(student, task->name)->is_lost)
        return "No score until their work is graded again.";
    if (text_list_has(task->may_have_answered, student->person.id) ||
        (text_list_has(task->may_have_answered, ANYBODY) &&
         !could_be_a_stranger(strangers, student)))
        return "No score, since their work may be in a pull request that was begun from another "
               "branch.";
    return could_be_a_stranger(strangers, student)
               ? "No score, since their work may be in another row."
               : NULL;
}

GHashTable *absence_doubts(const Index *index, const FolderTask *task)
{
    g_autoptr(GHashTable) logins = text_table_new(NULL);
    g_autoptr(GHashTable) names = text_table_new(NULL);
    Strangers strangers = {.logins = logins, .names = names};
    FOR_EACH (const Student, student, index->students)
        if (student_is_stranger(student) && student_grade(student, task->name)->attempts->len)
            add_stranger(&strangers, student);
    GHashTable *doubts = g_hash_table_new(NULL, NULL);
    FOR_EACH (Student, student, index->students) {
        const Grade *grade = student_grade(student, task->name);
        if (!grade->attempts->len && !grade->is_overridden)
            g_hash_table_insert(doubts, student, (char *)doubt_of(&strangers, task, student));
    }
    return doubts;
}
