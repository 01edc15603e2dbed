/* copy_name.h: the names that browsers, file managers and Canvas give a second copy of a file, such
 * as "launch (1).c", "launch copy.c", "launch-1-1.c" and "launch-UUID.c". */
#pragma once

#include "submission/path.h"

/* The path without the last such mark in its file's name; NULL when it has none. */
char *copy_name_original(const char *path);

/* Whether the path is the original's, or a copy's of it in the same folder, in any letter case. */
bool copy_name_matches(const char *path, const char *original);

/* Whether the file has that kernel file's name or a copy's, in either language and any folder. */
bool copy_name_is_kernels(const char *path, const char *kernel);
