/* performance.h: the figures of docs/result.md. */
#pragma once

#include "grade/evidence.h"

cJSON *performance_from_timing(const Measurement *timing);

/* Whether the kernel is so far ahead of the task's own that its timing cannot be believed. */
bool performance_is_impossible(const Measurement *timing);

void performance_set_figure(cJSON *json, const char *key, double value);

/* Sets "metric", and the figure that it names. */
void performance_set_rate(cJSON *json, const clg_work *work, double seconds);

/* An estimate's limited_by, as a student reads it. */
const char *performance_limit_name(const char *limit);
