/* performance.h: the figures of docs/result.md. */
#pragma once

#include "base/json.h"

cJSON *performance_from_timing(const cJSON *timing);

/* Whether the kernel is so far ahead of the task's own that its timing cannot be believed. */
bool performance_is_impossible(const cJSON *timing);
