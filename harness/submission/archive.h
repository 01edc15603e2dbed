/* archive.h: a zip or gzipped tar file as a tree. It is read into memory; nothing is unpacked. */
#pragma once

#include <stdbool.h>

#include "submission/tree.h"

enum {
    ARCHIVE_MAX_INNER_BYTES = 64 << 20
}; /* For an archive that a student hands in. */

bool archive_has_suffix(const char *name);

/* A class's archive. A damaged or oversized entry fails only when it is read, and links are listed
 * so that reading them can say what they are. Every path is added to paths, since tree_paths would
 * fail the class for one student's nesting. Entries that would leave the root are counted in
 * *unsafe_count. What is no archive is ERROR_USAGE; one that expands too far is ERROR_LIMIT. */
Tree *archive_open(const char *path, GPtrArray *paths, int *unsafe_count, GError **error);

/* One student's archive, inside a tree. */
Tree *archive_open_inner(Tree *outer, const char *path, GError **error);
