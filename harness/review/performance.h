/* performance.h: the figures of docs/result.md. */
#pragma once

#include "base/json.h"

cJSON *performance_from_timing(const cJSON *timing);

/* Whether the kernel is so far ahead of the task's own that its timing cannot be believed. */
bool performance_is_impossible(const cJSON *timing);

void performance_set_figure(cJSON *json, const char *key, double value);

/* Sets "metric", and the figure that it names, from {bytes, flops, keys, seconds}. */
void performance_set_rate(cJSON *json, const cJSON *work);

/* An estimate's limited_by, as a student reads it. */
const char *performance_limit_name(const char *limit);
