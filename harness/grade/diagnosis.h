/* diagnosis.h: finds why an output is wrong by trying the usual mix-ups on the virtual GPU. If the
 * kernel is right once one of them is undone, the evidence gets
 *
 *   cause  {kind: dimensions|arguments|square, kernel, first, second}
 *
 * where first and second are the two parameters that were exchanged. */
#pragma once

#include "grade/grading.h"

void diagnosis_run(Grading *grading);
