/* terms.h: what the instructor set for single students: groups, extensions and overrides. */
#pragma once

#include "batch/steps.h"

/* Gives students their "group" from the course file, and their grades in each of batch->tasks the
 * "extension" from there and the "override" and "handed_in" from the overrides. */
bool terms_apply(Batch *batch, GError **error);
