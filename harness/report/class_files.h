/* class_files.h: the files that are written from a graded class. */
#pragma once

#include "report/class.h"

/* Atomically replaces, in the folder, each gradebook and report/index.html. The same class always
 * gives the same bytes. Notices that arise are added to the class's. */
bool class_write_files(Class *class, const char *folder, GError **error);

/* Only the report, with no new notice. */
bool class_write_report(Class *class, const char *folder, GError **error);

/* Whether a gradebook may be written under this name. */
bool gradebook_is_file_name(const char *name);
