/* intake.h: everything that a class handed in, whatever the source. Once it is gathered, nothing is
 * read from the source again, so a push during grading changes nothing. */
#pragma once

#include "base/json.h"
#include "batch/batch.h"
#include "course/course.h"
#include "github/client.h"
#include "submission/submission.h"

typedef struct {
    const CourseTask *task;
    Submission *submission;
    cJSON *person;   /* What the source knows of the student, with the keys of roster.h. */
    char *alias;     /* How a roster may know that student, or NULL. */
    cJSON *facts;    /* Keys for the result's "submission". */
    char *pushed_to; /* The fork of a pull request, as OWNER/NAME, or NULL. */
    cJSON *student;  /* Borrowed from the class's Students. */
} Handin;

typedef struct {
    const BatchOptions *options;
    const Course *course;
    GPtrArray *tasks; /* CourseTask: those that this run grades. */
    cJSON *roster;    /* NULL when there is none. */
    GPtrArray *staff; /* The logins that it lists as no student's. */
    char *title;
    GPtrArray *handins;
    GHashTable *starters; /* CourseTask -> Submission: its files on its branch. */
    /* Task name -> whether the class's answers fit the task; absent when too few could tell. */
    cJSON *has_answers;
    GHashTable *misfits;  /* CourseTask -> the doubt that each of its submissions gets. */
    const cJSON *earlier; /* The results folder's index, or NULL. */
    GPtrArray *notices;
    cJSON *unapplied_overrides; /* Rows for tasks or students that this run leaves alone. */
    GArray *pulls_read;         /* The numbers (int) of the pull requests whose task was decided. */
    size_t unplaced;            /* Submissions that could not even be given to a task. */
    bool has_authors, lacks_authors; /* Of pull requests, from GitHub. Other sources: neither. */
    bool hides_teammates;            /* A group's work names only one of its members. */
    GitHub *github;                  /* Made on first use. */
} Intake;

Intake *intake_new(const BatchOptions *options);

/* source may be NULL. */
bool intake_is_roster(const char *source);

/* Replaces the roster. */
bool intake_load_roster(Intake *intake, const char *path, GError **error);

/* Reads options->source for the tasks. A roster as the source also becomes intake->roster. */
bool intake_gather(Intake *intake, GError **error);

void intake_free(Intake *intake);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Intake, intake_free)

void intake_notice(Intake *intake, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The notice "WHAT: a, b, c and 4 more", unless there are no names. */
void intake_notice_list(Intake *intake, const char *what, const GPtrArray *names);

GitHub *intake_github(Intake *intake, GError **error);

/* When the starter or the class shows that the task is not this course's, nobody loses marks. */
void intake_question_fit(Intake *intake, const CourseTask *task);

/* For the sources. Takes the submission. */
Handin *intake_add(Intake *intake, const CourseTask *task, Submission *submission);
bool intake_pulls(Intake *intake, bool *is_course_repository, GError **error);
bool intake_roster(Intake *intake, GError **error);
bool intake_uploads(Intake *intake, GError **error);
