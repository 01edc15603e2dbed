/* uploads.h: a folder or archive with a file or folder for each student, named plainly or as Moodle
 * and Canvas name their exports. */
#pragma once

#include <stdbool.h>

#include "submission/tree.h"

typedef struct {
    const char *id;            /* Interned, as are the other strings. */
    const char *name;          /* The student's, in an export; otherwise NULL. */
    const char *lms_id;        /* Canvas's user id, or NULL. */
    bool marked_late;          /* By Canvas. */
    bool is_loose;             /* Files, not a folder. */
    Tree *tree;                /* NULL when it could not be had... */
    GError *cause;             /* ...and then why. */
    const char *entry;         /* Its name in the folder or archive. */
    const char *other_version; /* The entry of another that is named as a later version, or NULL. */
} Upload;

typedef struct {
    GPtrArray *list;               /* Upload, in the order of their names. */
    GPtrArray *skipped;            /* Upload: loose files that are not named as a submission. */
    GPtrArray *ownerless_launches; /* The names of loose launch files that name no student. */
    int escaped_count;             /* Ids spelt with %XX, since the name was not UTF-8. */
    int unsafe_count;              /* Entries of an archive that point outside it. */
} Uploads;

/* kernel is where a project keeps its kernel, which tells one student's project from a class.
 * With NULL, a file of any kind is a submission. excluded is a folder to pass over, such as the
 * results folder. */
Uploads *uploads_open(const char *path, const char *kernel, const char *excluded, GError **error);

void uploads_free(Uploads *uploads);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Uploads, uploads_free)
