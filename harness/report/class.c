#include "report/class.h"

#include <math.h>

#include "base/text.h"

const ClassAttempt *class_counted_attempt(const ClassGrade *grade)
{
    return grade->counted < grade->attempt_count ? &grade->attempts[grade->counted] : NULL;
}

const char *class_verdict(const ClassGrade *grade)
{
    const ClassAttempt *attempt = class_counted_attempt(grade);
    return json_string(attempt ? attempt->result : NULL, "verdict",
                       isnan(grade->score) ? "needs_review" : "not_submitted");
}

double class_shown_score(double score)
{
    return isnan(score) ? NAN : g_ascii_strtod(text_score(score), NULL);
}

Class *class_new(size_t most_tasks, size_t student_count)
{
    Class *class = g_new(Class, 1);
    *class = (Class){.tasks = g_new(ClassTask, most_tasks),
                     .students = g_new0(ClassStudent, student_count),
                     .student_count = student_count,
                     .notices = g_ptr_array_new_with_free_func(g_free)};
    for (size_t i = 0; i < student_count; i++)
        class->students[i].grades = g_new0(ClassGrade, most_tasks);
    return class;
}

void class_free(Class *class)
{
    for (size_t i = 0; i < class->student_count; i++) {
        for (size_t task = 0; task < class->task_count; task++)
            g_free(class->students[i].grades[task].attempts);
        g_free(class->students[i].grades);
    }
    for (size_t task = 0; task < class->task_count; task++)
        g_ptr_array_unref(class->tasks[task].starters);
    g_ptr_array_unref(class->notices);
    g_free(class->students);
    g_free(class->tasks);
    g_free(class);
}
