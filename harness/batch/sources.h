/* sources.h: reads everything that a class handed in, whatever the kind of source. Nothing is read
 * from it again, so a push during grading changes nothing. */
#pragma once

#include "batch/state.h"

/* Gives each graded task its handins. */
bool sources_read(Batch *batch, GError **error);
