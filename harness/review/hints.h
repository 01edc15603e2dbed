/* hints.h: recognises the mistakes that beginners make. Hints are sentences, in the current
 * language, and nobody frees them; NULL means that there is nothing to add. */
#pragma once

#include "submission/unit.h"

/* For a compiler's error at a line of the unit's text. */
const char *hint_for_build_error(const Unit *unit, int line, const char *message);

/* The same for plain C, where only a stray character is recognised. */
const char *hint_for_characters(const Unit *unit, int line);

/* For a wrong output, which is named unless the plan may have set it before the kernel. Sets the
 * line of the unit's text that the hint is about. */
const char *hint_for_wrong_answer(const Unit *unit, const char *unset_output, int *line);

/* What OpenCL has in place of a name from CUDA or C; NULL for any other word. */
const char *hint_opencl_spelling(const char *word);
