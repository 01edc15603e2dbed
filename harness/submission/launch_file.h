/* launch_file.h: which of a submission's files launches its kernels. */
#pragma once

#include <stdbool.h>

#include "submission/tree.h"

typedef struct {
    const char *path;   /* Interned, as is the next. NULL when there is none. */
    const char *unsure; /* The files that may or may not have been meant, as text; or NULL. */
} LaunchChoice;

/* X.cl is launched by X.launch.c, else by the launch.c beside it, else by a file that is named like
 * one and calls clgrade's functions. Another kernel's is left to that kernel. units holds Unit, and
 * paths the tree's files to look among. A single file's folder may hold anything, so there only a
 * copy's name counts. */
LaunchChoice launch_file_choose(Tree *tree, const GPtrArray *paths, const GPtrArray *units,
                                bool is_single_file);

bool launch_file_is_named_so(const char *path);
