/* lateness.h: when work was handed in, by the server's clock alone. Commit dates are never read. */
#pragma once

#include "batch/intake.h"
#include "batch/times.h"

/* One student's work on a task, from this run or an earlier one. */
typedef struct {
    const Course *course;
    const CourseTask *task;
    const cJSON *student;
    cJSON *facts; /* The keys of a result's "submission". */
} DatedWork;

DatedWork lateness_work(const Course *course, const Handin *handin);

/* The student's own deadline, or NULL. */
GDateTime *lateness_deadline(const DatedWork *work);

/* The result's "late" (docs/result.md), or NULL when the task has no deadline. */
cJSON *lateness_of(const DatedWork *work);

/* Completes a handin's facts with all that a later run needs to settle its lateness again. */
void lateness_note_facts(Handin *handin, Times *times);

/* Gives the facts their "pushed_at" if lateness depends on it, asking GitHub at most once. */
bool lateness_find_push(const DatedWork *work, Intake *intake, Times *times, GError **error);

/* Gives the facts of any commit the earliest "pushed_at" that its checks and workflow runs prove.
 */
bool lateness_ask_checks(cJSON *facts, GDateTime *deadline, Intake *intake, GError **error);

/* The recorded pushes to the repository that the work came from, newest first. There are none when
 * it is gone or closed to the token. */
cJSON *lateness_list_pushes(const cJSON *facts, Intake *intake, GError **error);
