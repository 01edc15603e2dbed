/* input_sizes.h: a task's sizes, worked out from the lengths of its inputs. */
#pragma once

#include "task/reference.h"

/* Fills in the sizes that are zero. lengths is zero for an output. It is ERROR_USAGE when no sizes
 * fit, or several do. Calls the reference. */
bool input_sizes_solve(const clg_task *task, const guint64 *lengths, clg_shape *shape,
                       GError **error);

/* Which size is the length of a matrix's rows; negative when the buffer is not a matrix. */
int input_sizes_of_row(const clg_task *task, int buffer);
