/* gradebook.h: a class's scores as CSV. The caller frees the text. */
#pragma once

#include "report/class.h"

/* For a spreadsheet: every student, with verdicts, lateness and overrides. */
GString *gradebook_spreadsheet(const Class *class);

/* For Canvas's gradebook import. */
GString *gradebook_canvas(const Class *class);

/* For Moodle's CSV grade import. Students who lack the column that it matches by are left out,
 * and a line added to notices says so. */
GString *gradebook_moodle(const Class *class, GPtrArray *notices);
