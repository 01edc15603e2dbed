/* class.h: a graded class as plain data, and the files written from it. Everything is borrowed,
 * any string may be NULL unless it says otherwise, and all text is treated as untrusted. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/json.h"

typedef struct {
    const char *name;          /* Never NULL. */
    const char *title;         /* Of the assignment in Canvas or Moodle; NULL uses the name. */
    double points;             /* What a full score is worth in this course. */
    const GPtrArray *starters; /* GBytes of starters and obvious answers; may be NULL. */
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

/* One student's standing in one task. All zeros is "nothing handed in, score 0". */
typedef struct {
    const ClassAttempt *attempts;
    size_t attempt_count;
    size_t counted; /* Which of the attempts counts. */
    double score;   /* Final, in the task's points, after penalty and override; NAN: not graded. */
    bool overridden;
    const char *override_reason;
    const char *handed_in; /* The time that the overrides give, as it is written there. */
} ClassGrade;

typedef struct {
    const char *id; /* The roster's id, else the login, else the submission's id. Never NULL. */
    const char *name;
    const char *group;
    const char *email;
    const char *login;        /* On GitHub. */
    const char *github_id;    /* Numeric, as text. */
    const char *lms_id;       /* Canvas's own "ID", as in its exports' file names. */
    const char *sis_id;       /* Canvas's "SIS User ID", Moodle's "ID number". */
    const ClassGrade *grades; /* One for each task, in the tasks' order. */
} ClassStudent;

typedef struct {
    const char *title; /* The course's name, or the source that was graded. */
    const ClassTask *tasks;
    size_t task_count;
    const ClassStudent *students; /* Written in this order. */
    size_t student_count;
    const char *const *notices; /* NULL-terminated, or NULL: what was skipped or went wrong. */
    /* Rows of the overrides that the last run passed over, as table.h gives them; may be NULL. */
    const cJSON *unapplied_overrides;
} Class;

/* NULL when nothing was handed in. */
const ClassAttempt *class_counted_attempt(const ClassGrade *grade);

/* That attempt's. With none it is not_submitted, or needs_review when there is no score either. */
const char *class_verdict(const ClassGrade *grade);

/* A score rounded as text_score spells it. NAN stays NAN. */
double class_shown_score(double score);

/* Atomically replaces, in the folder, each gradebook and report/index.html. The same class always
 * gives the same bytes. Notices that arise are added to the array, unless it is NULL. */
bool class_write_views(const Class *class, const char *folder, GPtrArray *new_notices,
                       GError **error);
