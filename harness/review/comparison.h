/* comparison.h: two versions' comparison becomes what `clgrade diff --json` prints. */
#pragma once

#include "grade/compare_versions.h"

/* See docs/debugging.md for the keys. */
cJSON *comparison_result(const Task *task, Submission *const versions[2],
                         const VersionComparison *comparison);
