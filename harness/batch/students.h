/* students.h: who is who, and what each student has in each task. All strings are interned. */
#pragma once

#include "base/json.h"
#include "course/roster.h"

typedef struct {
    const char *task;
    GPtrArray *attempts; /* Their ids, in the order in which they came. */
    bool is_lost;        /* Its result is deleted or damaged. */
    cJSON *extension;    /* From the course file, or NULL. */
    bool is_overridden;  /* The rest is from the overrides. */
    double score;
    const char *reason, *handed_in;
} Grade;

typedef struct {
    Person person;
    bool on_roster, was_on_roster, is_staff;
    GPtrArray *grades; /* Grade. */
} Student;

/* An empty grade when the student has none in the task. */
const Grade *student_grade(const Student *student, const char *task);

/* The grade, made if missing. */
Grade *student_open_grade(Student *student, const char *task);

/* Whether no roster has listed the student, as one or as staff. */
bool student_is_stranger(const Student *student);

/* Whether the instructor set a score or a time. */
bool grade_has_overrides(const Grade *grade);

/* Copies the score and the time, each unless the student has one. */
void student_copy_overrides(Student *student, const Grade *from);

Student *student_from_json(const cJSON *json);
cJSON *student_to_json(const Student *student);
void student_free(void *student);

/* Finds the students of a list by any of their names. */
typedef struct {
    GPtrArray *list;   /* Student. It grows as they are admitted. */
    guint listed;      /* How many of the first are the roster's. */
    GHashTable *index; /* "kind:value" -> Student, or a marker for several. */
} Students;

/* Starts with the roster's people. roster may be NULL. */
Students *students_new(const GPtrArray *roster);

/* Leaves the roster's students in its order, and sorts the others by id. */
void students_sort(Students *students);

/* The student that this person is, added if new. The GitHub id decides, then the login, the Canvas
 * id, the alias or Moodle name among the roster's students, the exact id, and last the Moodle name
 * among those who have nothing yet in the task. alias may be NULL. */
Student *students_admit(Students *students, const Person *person, const char *alias,
                        const char *task);

/* Does nothing when nobody has the login. */
void students_mark_staff(Students *students, const char *login);

/* Records an attempt, by whose id the student can then be found too. */
void students_add_attempt(Students *students, Student *student, const char *task, const char *id);

/* The student that an instructor means by an id, login, number, e-mail address, submission or full
 * name. Nobody is ERROR_MISSING, and several are ERROR_USAGE. */
Student *students_find(const Students *students, const char *text, GError **error);

void students_free(Students *students);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Students, students_free)
