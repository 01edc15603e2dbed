/* class.h: a graded class as plain data. Strings and results are borrowed,
 * any string may be NULL unless it says otherwise, and all text is treated as untrusted. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/json.h"
#include "course/roster.h"

typedef struct {
    const char *name;    /* Never NULL. */
    const char *title;   /* Of the assignment in Canvas or Moodle; NULL uses the name. */
    double points;       /* What a full score is worth in this course. */
    GPtrArray *starters; /* GBytes of starters and obvious answers. */
} ClassTask;

typedef struct {
    const cJSON *result;    /* As in docs/result.md. Never NULL. */
    const GPtrArray *files; /* SourceFile, as in Submission; may be NULL. */
    const char *url;        /* Of the pull request or repository. */
    const char *time;       /* When it was handed in, as ISO 8601 in the course's zone. */
    int days_late;
    bool lateness_unknown; /* There is a deadline, but no trusted time. */
    double penalty;        /* The points that lateness takes off. */
} ClassAttempt;

/* One student's grade in one task. All zeros is "nothing handed in, score 0". */
typedef struct {
    ClassAttempt *attempts;
    size_t attempt_count;
    size_t counted; /* Which of the attempts counts. */
    double score;   /* Final, in the task's points, after penalty and override; NAN: not graded. */
    const char *doubt; /* Why having handed nothing in gives no score, in place of 0. */
    bool overridden;
    const char *override_reason;
    const char *handed_in; /* The time that the overrides give, as it is written there. */
} ClassGrade;

typedef struct {
    Person person;
    ClassGrade *grades; /* One for each task, in the tasks' order. */
} ClassStudent;

typedef struct {
    const char *title; /* The course's name, or the source that was graded. */
    ClassTask *tasks;
    size_t task_count;
    ClassStudent *students; /* Written in this order. */
    size_t student_count;
    GPtrArray *notices; /* What was skipped or went wrong. The class owns these strings. */
    /* Rows of the overrides that the last run passed over, as table.h gives them; may be NULL. */
    const cJSON *unapplied_overrides;
} Class;

/* NULL when nothing was handed in. */
const ClassAttempt *class_counted_attempt(const ClassGrade *grade);

/* That attempt's. With none it is not_submitted, or needs_review when there is no score either. */
const char *class_verdict(const ClassGrade *grade);

/* A score rounded as text_score spells it. NAN stays NAN. */
double class_shown_score(double score);

/* With empty students, and room for that many tasks. */
Class *class_new(size_t most_tasks, size_t student_count);

void class_free(Class *class);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Class, class_free)
