/* compare.h: how an array differs from what it should hold. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "task/clgrade_task.h"

typedef struct {
    size_t count;
    size_t unwritten; /* Wrong elements that still hold the poison. */
    size_t first, last;
    guint32 expected, actual; /* At first. */
    float slack;
} Difference;

typedef struct {
    clg_type type;
    bool flushes_denormals;
    const guint32 *expected, *actual;
    const float *slack; /* NULL asks for the very same bits, also of a NaN. */
    size_t length;
} Comparison;

Difference compare_arrays(const Comparison *comparison);

/* Adds the difference of a part that starts at offset. Parts may come in any order. */
void compare_merge(Difference *whole, const Difference *part, size_t offset);

bool compare_is_denormal(guint32 bits);

/* With enough digits to tell any two values apart. */
char *compare_format(clg_type type, guint32 bits);
