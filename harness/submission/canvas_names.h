/* canvas_names.h: Canvas renames a file that a student has uploaded before, so that defs.h becomes
 * defs-1.h, defs-1-1.h or defs-UUID.h. */
#pragma once

#include "submission/tree.h"

/* Gives one student's files their own names again, in a table of name -> path in the tree. A name
 * that one of the files mentions is taken as real, and two files never get the same name. */
void canvas_names_restore(Tree *tree, GHashTable *paths);
