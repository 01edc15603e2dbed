/* launch_file.h: a folder may hold several tasks' kernels, but only one launch.c. */
#pragma once

#include <stdbool.h>

#include "source/tree.h"

/* The launch.c beside the kernels serves them unless it is another task's: it names none of their
 * functions, but does name one of another .cl file in its folder. units holds Unit. */
bool launch_file_is_anothers(Tree *tree, const char *path, const GPtrArray *units);
