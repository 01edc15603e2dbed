/* gradebook.h: a class's scores as CSV. The caller frees the text. */
#pragma once

#include "report/class.h"

/* For a spreadsheet: every student, with verdicts, lateness and overrides. */
GString *gradebook_spreadsheet(const Class *class);

/* For Canvas's gradebook import. Like Moodle's, it has no empty score, which would erase one. */
GString *gradebook_canvas(const Class *class);

/* For Moodle's CSV grade import. Students who lack the column that it matches by are left out,
 * and a line added to notices says so, unless that is NULL. */
GString *gradebook_moodle(const Class *class, GPtrArray *notices);

/* How many students have a score that those two files leave out, as they lack another. */
size_t gradebook_count_incomplete(const Class *class);
