/* rubric.h: a first rubric for a course's program, from what its students' answers have in common.
 */
#pragma once

#include "grade/evidence.h"
#include "import/programs.h"

cJSON *rubric_for_one_answer(void);

/* A kernel of the starter's is required if most samples have it, and a
 * variant with no such name if all do. Adds lines to the
 * report. */
cJSON *rubric_from_samples(const StarterProgram *program, Evidence *const *samples, guint count,
                           GString *report);
