/* figures.h: a result's performance in words, for every view that shows it. */
#pragma once

#include "base/json.h"

typedef struct {
    const char *label;
    const char *value; /* Interned. */
} Figure;

/* An array of Figure, empty for a result without performance. */
GArray *figures_of(const cJSON *result);

/* "18.3 GB/s": the figure that the task is ranked by. Interned. */
const char *figures_rate(const cJSON *performance);

/* The speed that counts, with metric and its figure: "performance" if that was measured on a GPU,
 * and otherwise "estimate". May be NULL. */
const cJSON *figures_deciding(const cJSON *result);
