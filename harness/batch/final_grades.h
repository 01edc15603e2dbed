/* final_grades.h: which attempt counts for each student in each task, and for what score. */
#pragma once

#include "batch/state.h"
#include "report/class.h"

/* It borrows from the batch. Fails when a result that the index lists is missing. */
Class *final_grades_new(const Batch *batch, GError **error);
