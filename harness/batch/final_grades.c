#include "batch/final_grades.h"

#include <math.h>

#include "base/text.h"
#include "batch/absence.h"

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
