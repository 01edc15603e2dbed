/* performance.h: the figures of docs/result.md. */
#pragma once

#include "base/json.h"

cJSON *performance_from_timing(const cJSON *timing);
