#include "batch/final_grades.h"

#include <math.h>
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
    return text && g_hash_table_contains(set, text_fold(text));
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
        g_hash_table_add(strangers->logins, (char *)text_fold(person->login));
    if (person->name)
        g_hash_table_add(strangers->names, (char *)text_fold(person->name));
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

/* Student -> why that student gets no score in the task, in place of a 0. A zero goes on into
 * Moodle or Canvas, so a student whose work may be in another row gets no grade instead. */
static GHashTable *absence_doubts(const Index *index, const FolderTask *task)
{
    g_autoptr(GHashTable) logins = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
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

/* As without an override, which must not change the attempt that is shown. */
static double own_score(const Attempt *attempt)
{
    const cJSON *late = json_get(attempt->result, "late");
    return attempt_earned(attempt) - json_number(late, "penalty", 0) -
           json_number(late, "waived", 0);
}

static bool is_later(const Origin *origin, const Origin *other)
{
    if (!origin->version_of != !other->version_of)
        return !origin->version_of;
    return origin->pull_request >= other->pull_request;
}

static bool counts_instead(const Attempt *attempt, const Attempt *counted, const FolderTask *task)
{
    if (attempt_is_empty(attempt) != attempt_is_empty(counted))
        return attempt_is_empty(counted);
    /* An ungraded attempt could be the best, unless another has full points. */
    const double just_below_full = task->points - 0.006;
    const double score = isnan(own_score(attempt)) ? just_below_full : own_score(attempt);
    const double to_beat = isnan(own_score(counted)) ? just_below_full : own_score(counted);
    return task->counts_latest || score == to_beat ? is_later(&attempt->origin, &counted->origin)
                                                   : score > to_beat;
}

static ClassAttempt describe_attempt(const Attempt *attempt)
{
    const cJSON *late = json_get(attempt->result, "late");
    return (ClassAttempt){
        .result = attempt->result,
        .files = attempt->files,
        .url = attempt->origin.url,
        .time = json_string(late, "handed_in", NULL),
        .days_late = (int)json_number(late, "days", 0),
        .lateness_unknown = json_string_is(late, "status", "unknown"),
        .penalty = json_number(late, "penalty", 0),
    };
}

static bool decide_grade(ResultsFolder *folder, const FolderTask *task, const Grade *given,
                         ClassGrade *grade, GError **error)
{
    grade->attempts = g_new(ClassAttempt, given->attempts->len);
    const Attempt *counted = NULL;
    FOR_EACH (const char, id, given->attempts) {
        const Attempt *attempt = results_get(folder, task->name, id, error);
        if (!attempt)
            return false;
        if (!counted || counts_instead(attempt, counted, task)) {
            counted = attempt;
            grade->counted = grade->attempt_count;
        }
        grade->attempts[grade->attempt_count++] = describe_attempt(attempt);
    }
    grade->overridden = given->is_overridden;
    grade->override_reason = given->reason;
    grade->handed_in = given->handed_in;
    grade->score = given->is_overridden ? given->score
                   : counted            ? own_score(counted)
                   : grade->doubt       ? NAN
                                        : 0;
    return true;
}

static bool add_task(Class *class, const Batch *batch, const FolderTask *task, GError **error)
{
    const size_t column = class->task_count++;
    GPtrArray *starters = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    FOR_EACH (const char, starter, task->starters)
        g_ptr_array_add(starters, text_from_base64(starter));
    class->tasks[column] = (ClassTask){task->name, task->title, task->points, starters};
    g_autoptr(GHashTable) doubts = absence_doubts(batch->index, task);
    ClassStudent *row = class->students;
    FOR_EACH (const Student, student, batch->index->students) {
        row->person = student->person;
        ClassGrade *grade = &row++->grades[column];
        grade->doubt = g_hash_table_lookup(doubts, student);
        if (!decide_grade(batch->folder, task, student_grade(student, task->name), grade, error))
            return false;
    }
    return true;
}

Class *final_grades_new(const Batch *batch, GError **error)
{
    const Index *index = batch->index;
    g_autoptr(Class) class = class_new(index->tasks->len, index->students->len);
    class->title = index->title;
    class->unapplied_overrides = index->unapplied_overrides;
    FOR_EACH (const char, notice, index->notices)
        g_ptr_array_add(class->notices, g_strdup(notice));
    FOR_EACH (const FolderTask, task, index->tasks)
        if (task->state != TASK_DROPPED && !add_task(class, batch, task, error))
            return NULL;
    return g_steal_pointer(&class);
}
