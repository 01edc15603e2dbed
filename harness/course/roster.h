/* roster.h: a list of students, in our columns or those of Classroom 50, the old GitHub Classroom,
 * Canvas or Moodle. */
#pragma once

#include <glib.h>

/* The strings are interned, and all but the id may be NULL. */
typedef struct {
    const char *id; /* The roster's id, else the login, else the submission's id. */
    const char *name, *group, *email;
    const char *login, *github_id; /* On GitHub. The id is a number. */
    const char *lms_id;            /* Canvas's own "ID", as in its exports' file names. */
    const char *sis_id;            /* Canvas's "SIS User ID", Moodle's "ID number". */
    const char *moodle_name;       /* When nobody else in the export had that name. */
    const char *repository, *ref;  /* Where the roster says that the work is. */
    const char *commit_emails;     /* More addresses, as the roster writes them. */
    const char *pull_requests;     /* Their numbers, each between spaces. */
} Person;

/* An array of Person, each with an id of its own. Staff are left out, and their logins added to
 * that array of interned strings. Faults are ERROR_USAGE and name the file and line. */
GPtrArray *roster_load(const char *path, GPtrArray *staff, GError **error);

/* The student whose row names the pull request, or NULL. roster may be NULL. */
const Person *roster_owner_of_pull(const GPtrArray *roster, int number);
