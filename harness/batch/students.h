/* students.h: who is who. A student is a JSON object with an "id" that no other has, the optional
 * keys of report/class.h's ClassStudent, "on_roster", and
 * "grades": task -> {"attempts": [id], "override"}. */
#pragma once

#include "base/json.h"

typedef struct Students Students;

/* roster may be NULL. */
Students *students_new(const cJSON *roster);

/* The student that this person is, added if new. The GitHub id decides, then the login, the Canvas
 * id, the alias among the roster's students, and last the exact id. alias may be NULL. */
cJSON *students_admit(Students *students, const cJSON *person, const char *alias);

bool students_is_on_roster(const Students *students, const cJSON *student);

/* The student's entry in "grades" for the task, made if missing. */
cJSON *students_grade(cJSON *student, const char *task);

/* Records an attempt, by whose id the student can then be found too. */
void students_add_attempt(Students *students, cJSON *student, const char *task, const char *id);

/* The student that an instructor means by an id, login, number, e-mail address, submission or full
 * name. Nobody is ERROR_MISSING, and several are ERROR_USAGE. */
cJSON *students_find(const Students *students, const char *text, GError **error);

/* A copy of them all: the roster's in its order, then the others by id. */
cJSON *students_as_json(const Students *students);

void students_free(Students *students);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Students, students_free)
