/* index.h: makes a results folder's class.json from this run and what earlier runs left. */
#pragma once

#include "batch/intake.h"
#include "batch/ledger.h"
#include "batch/students.h"

/* The index's entry for a task, or NULL. */
cJSON *index_task(const cJSON *index, const char *name);

/* Admits the students of earlier runs with the grades that this run does not replace: other tasks',
 * and with --pr, other pull requests'. Returns the entries of the tasks that stay. */
cJSON *index_carry_over(Ledger *ledger, Intake *intake, Students *students);

cJSON *index_new(const Course *course, const Intake *intake, const Students *students,
                 const cJSON *carried_tasks);
