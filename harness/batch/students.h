/* students.h: who is who. A student is a JSON object with an "id" that no other has, the optional
 * keys of report/class.h's ClassStudent, "on_roster", "was_on_roster", "is_staff", "moodle_name"
 * when it was the only one of that name in an export, and "grades": task -> {"attempts": [id],
 * "override", "extension", "handed_in", "is_lost" when its result is gone}. */
#pragma once

#include "base/json.h"

typedef struct Students Students;

/* roster may be NULL. */
Students *students_new(const cJSON *roster);

/* The student that this person is, added if new. The GitHub id decides, then the login, the Canvas
 * id, the alias or Moodle name among the roster's students, the exact id, and last the Moodle name
 * among those who have nothing yet in the task. alias may be NULL. */
cJSON *students_admit(Students *students, const cJSON *person, const char *alias, const char *task);

guint students_count(const Students *students);
cJSON *students_at(const Students *students, guint position);

/* Does nothing when nobody has the login. */
void students_mark_staff(Students *students, const char *login);

/* Whether no roster has listed the student, as one or as staff. */
bool student_is_stranger(const cJSON *student);

/* The student's entry in "grades" for the task, and its "attempts"; NULL when there is none. */
cJSON *student_grade(const cJSON *student, const char *task);
cJSON *student_attempts(const cJSON *student, const char *task);

/* That entry, made if missing. */
cJSON *student_open_grade(cJSON *student, const char *task);

/* Whether the instructor set a score or a time in the task, and copying those that the
 * student lacks. */
bool student_has_overrides(const cJSON *student, const char *task);
void student_copy_overrides(cJSON *student, const cJSON *from, const char *task);

/* Records an attempt, by whose id the student can then be found too. */
void students_add_attempt(Students *students, cJSON *student, const char *task, const char *id);

/* The student that an instructor means by an id, login, number, e-mail address, submission or full
 * name. Nobody is ERROR_MISSING, and several are ERROR_USAGE. */
cJSON *students_find(const Students *students, const char *text, GError **error);

/* A copy of them all: the roster's in its order, then the others by id. */
cJSON *students_as_json(const Students *students);

void students_free(Students *students);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Students, students_free)
