#include "task/compare.h"

#include <math.h>
#include <string.h>

#include "task/region.h"

static float as_float(guint32 bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

bool compare_is_denormal(guint32 bits)
{
    return fpclassify(as_float(bits)) == FP_SUBNORMAL;
}

static bool is_close_enough(const Comparison *comparison, size_t i)
{
    if (comparison->type != CLG_FLOAT || !comparison->slack)
        return false;
    const float expected = as_float(comparison->expected[i]);
    const float actual = as_float(comparison->actual[i]), slack = comparison->slack[i];
    if (isnan(expected))
        return isnan(actual);
    if (comparison->flushes_denormals && compare_is_denormal(comparison->expected[i]) &&
        actual == 0)
        return true;
    return slack > 0 && isfinite(actual) && comparison->actual[i] != REGION_POISON &&
           fabs((double)actual - expected) <= slack;
}

Difference compare_arrays(const Comparison *comparison)
{
    Difference difference = {0};
    const guint32 *expected = comparison->expected, *actual = comparison->actual;
    if (memcmp(expected, actual, comparison->length * sizeof *actual) == 0)
        return difference;
    for (size_t i = 0; i < comparison->length; i++) {
        if (expected[i] == actual[i] || is_close_enough(comparison, i))
            continue;
        if (difference.count++ == 0) {
            difference.first = i;
            difference.expected = expected[i];
            difference.actual = actual[i];
            difference.slack = comparison->slack ? comparison->slack[i] : 0;
        }
        difference.last = i;
        difference.unwritten += actual[i] == REGION_POISON;
    }
    return difference;
}

void compare_merge(Difference *whole, const Difference *part, size_t offset)
{
    if (part->count == 0)
        return;
    Difference merged = *whole;
    if (whole->count == 0 || offset + part->first < whole->first) {
        merged = *part;
        merged.first += offset;
    }
    merged.count = whole->count + part->count;
    merged.unwritten = whole->unwritten + part->unwritten;
    merged.last = MAX(whole->last, offset + part->last);
    *whole = merged;
}

char *compare_format(clg_type type, guint32 bits)
{
    if (type == CLG_FLOAT)
        return g_strdup_printf("%.9g", as_float(bits));
    return type == CLG_INT ? g_strdup_printf("%d", (gint32)bits) : g_strdup_printf("%u", bits);
}
