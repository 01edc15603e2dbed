/* source_uploads.h: a folder, an archive, or Moodle's or Canvas's export as a class's source. */
#pragma once

#include "batch/state.h"

bool source_read_uploads(Batch *batch, GError **error);
