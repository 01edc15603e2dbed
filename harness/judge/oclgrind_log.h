/* oclgrind_log.h: the faults in Oclgrind's log. Each finding is
 *
 *   {kind, kernel, line, item, access: read|write, space, buffer, index, other_line, other_item,
 *    detail}
 *
 * where kind is out-of-bounds, misaligned, race, uninitialised or barrier, and the rest is there
 * when known. item is "5" or "(5, 2)"; buffer counts the plan's; index is in 4-byte elements. */
#pragma once

#include "base/json.h"

/* Appends what is new to findings: one for each kind and line, a write rather than a read.
 * addresses lists where the plan's buffers were. Returns false if Oclgrind itself gave up. */
bool oclgrind_log_parse(const char *log, const cJSON *addresses, cJSON *findings);
