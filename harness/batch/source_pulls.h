/* source_pulls.h: a course repository's pull requests as a class's source. */
#pragma once

#include "batch/state.h"

/* Clears *is_course_repository for a folder of submissions that happens to be kept in git. */
bool source_read_pulls(Batch *batch, bool *is_course_repository, GError **error);
