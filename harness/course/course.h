/* course.h: the course file (docs/course.md): which tasks, for how many points, and by when. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/json.h"
#include "task/task.h"

typedef struct {
    double once, per_day, at_most; /* In the task's points. */
} LatePenalty;

typedef enum {
    FIXES_ON,
    FIXES_OFF,
    FIXES_AFTER_DEADLINE,
} FixPolicy;

typedef struct {
    const char *name;         /* Of its column, its results and its reviews. */
    Task *task;               /* NULL for a manual task, which the instructor scores. */
    const char *title;        /* May be NULL, as may the next two. */
    const char *branch;       /* What pull requests are opened against. */
    const char *repositories; /* A location with {username} or {id} in it. */
    GStrv paths;
    double points;
    bool counts_latest;      /* Otherwise the best attempt counts. */
    bool on_time_by_opening; /* Otherwise by the last push. */
    LatePenalty penalty;
    FixPolicy fixes;
    const cJSON *json; /* Its entry in the file, for the deadlines. */
} CourseTask;

typedef struct {
    const char *name, *language;    /* May be NULL, as may the next three. */
    const char *roster, *overrides; /* Paths. */
    const cJSON *groups;            /* Group -> list of students. */
    GTimeZone *zone;
    GPtrArray *tasks; /* CourseTask. */
    cJSON *json;
} Course;

/* Every fault is an ERROR_USAGE that names the file and the key. */
Course *course_load(const char *path, GError **error);

/* A course of one task, with no deadline. */
Course *course_of_task(const char *name_or_folder, GError **error);

Course *course_of_nothing(void);

/* The text of a course file to start from, which is valid as it is. branch may be NULL. */
char *course_starter_text(const char *task, const char *branch, const char *language);

/* The one of those CourseTasks with that name, or NULL. */
const CourseTask *course_task_named(const GPtrArray *tasks, const char *name);

/* Another of those CourseTasks that the very same files would answer, or NULL. */
const CourseTask *course_task_twin(const GPtrArray *tasks, const CourseTask *task);

bool course_task_has_deadline(const CourseTask *task);

/* A student's deadline, or NULL when none applies. group may be NULL, and so may extension, which
 * is a value from the task's "extensions". */
GDateTime *course_deadline(const Course *course, const CourseTask *task, const char *group,
                           const cJSON *extension);

double course_penalty(const CourseTask *task, int days_late);

void course_free(Course *course);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Course, course_free)
