/* index.h: a class's tasks and students, as a results folder keeps them in class.json. All strings
 * are interned. */
#pragma once

#include "batch/attempt.h"
#include "batch/students.h"
#include "course/course.h"
#include "submission/submission.h"

enum {
    SHARD_MAX_COUNT = 256
};

typedef struct {
    int number, count; /* The first is number 1. All zeros is the whole class. */
} Shard;

/* "I/N", with I from 1. */
bool shard_parse(const char *text, Shard *shard, GError **error);

typedef enum {
    TASK_CARRIED,  /* Graded earlier, and only scored again. */
    TASK_GRADED,   /* By this run. */
    TASK_UNGRADED, /* In the course, and not graded yet. */
    TASK_DROPPED,  /* Taken out of the course. Its results wait in case it comes back. */
} TaskState;

typedef enum {
    CLASS_FIT_UNKNOWN,
    CLASS_FITS,
    CLASS_DOES_NOT_FIT,
} ClassFit;

/* Which course file gave a task its points and deadlines. */
typedef enum {
    FROM_NO_COURSE,
    FROM_THIS_COURSE,
    FROM_OTHER_COURSE,
} TaskCourse;

/* A submission that this run grades. */
typedef struct {
    Submission *submission; /* NULL in a merge, whose parts have graded it. */
    Origin origin;
    Person person;            /* What the source knows of the student. */
    const char *alias;        /* How a roster may know that student, or NULL. */
    const char *why_unplaced; /* Why its commits gave it to nobody on the roster, or NULL. */
    const char *updated_at;   /* When its pull request last changed, or NULL. */
    Student *student;
} Handin;

#define ANYBODY "*"

typedef struct FolderTask {
    const char *name, *title;
    TaskState state;
    TaskCourse course;
    double points;
    bool counts_latest;
    ClassFit fit;
    bool hides_teammates; /* A group's work names only one of its members. */
    bool is_partial;      /* Only --pr has graded it. */
    const char *source;   /* A hash that tells the last source from another. */
    GPtrArray *starters;  /* In base64. */
    /* The ids of students who may have answered it in a pull request that git alone gave to
     * another branch. ANYBODY stands for one whose author is unknown. */
    GPtrArray *may_have_answered;
    GPtrArray *students; /* Those who have its grades: a dropped task takes its own along. */

    /* Saved only by shards. */
    GPtrArray *everyone;       /* The ids of all the class's submissions, in order. */
    GPtrArray *pulls_read;     /* The ids of the pull requests whose task was decided. */
    const char *settings_hash; /* Of all that the shards must agree on. */

    /* Never saved. */
    const CourseTask *course_task;    /* NULL when the course does not list it. */
    const struct FolderTask *earlier; /* As the last run left it, if graded; or NULL. */
    GPtrArray *handins;
    Submission *starter; /* Its files on its branch, or NULL. */
    const char *doubt;   /* What each submission is told when the class does not fit. */
} FolderTask;

typedef struct {
    const char *title;
    const char *folder;          /* Where this was saved. */
    const char *course, *roster; /* Absolute paths, or NULL. */
    bool roster_was_source;
    bool asked_github; /* Authors and times are GitHub's. */
    int unplaced;      /* Submissions that got no result. */
    Shard shard;       /* A shard lists every student, but only its own attempts. */
    GPtrArray *tasks;  /* FolderTask, in the gradebook's order. */
    GPtrArray *students;
    GPtrArray *notices;
    GPtrArray *overrides;       /* The paths of the files that were read. */
    cJSON *unapplied_overrides; /* Their rows for tasks or students that the run left alone. */
} Index;

Index *index_new(void);

/* NULL when there is no such task. The index may be NULL. */
FolderTask *index_task(const Index *index, const char *name);

FolderTask *index_add_task(Index *index, const char *name);

/* Copies what is saved of a graded task, but for its students and pulls_read. */
void folder_task_copy(FolderTask *task, const FolderTask *from);

/* Whether its scores rest on a course file that this run lacks. */
bool folder_task_lacks_course(const FolderTask *task);

/* Takes the submission, which may be NULL. */
Handin *folder_task_add_handin(FolderTask *task, Submission *submission);

Index *index_from_json(const cJSON *json);
cJSON *index_to_json(const Index *index);

void index_free(Index *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Index, index_free)
