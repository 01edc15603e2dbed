/* rubric.h: a first rubric for a course's program, from what its students' answers have in common.
 */
#pragma once

#include "grade/evidence.h"

cJSON *rubric_for_one_answer(void);

/* names are the starter's kernels. One is required if most samples have it, and a
 * variant with no such name if all do. Adds lines to the
 * report. */
cJSON *rubric_from_samples(const GPtrArray *names, Evidence *const *samples, guint count,
                           GString *report);
