/* gradebook_files.h: puts the gradebooks into a results folder without losing a person's edits. */
#pragma once

#include "report/html.h"

/* Whether a gradebook may be written under this name. */
bool gradebook_is_file_name(const char *name);

/* Writes those of the whole class, and each task's import files in place of any earlier ones. A
 * file that is not as clgrade left it is first moved into edited/. What the instructor must know is
 * added to notices.
 */
bool gradebook_write_files(const Class *class, const HtmlDownload *whole, const char *folder,
                           GPtrArray *notices, GError **error);
