/* diagnosis.h: finds why an output is wrong, by undoing the usual mix-ups on the virtual GPU. It
 * changes no score. */
#pragma once

#include "grade/grading.h"

void diagnosis_run(Grading *grading);
