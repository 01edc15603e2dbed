/* index_guard.h: reads from the source how the index of an access is kept within its array. */
#pragma once

#include <stddef.h>

typedef enum {
    GUARD_UNKNOWN, /* No subscript was found, or it is the same for every work-item and turn. */
    GUARD_MISSING, /* For at least one dimension. */
    GUARD_TIGHT,
    GUARD_LOOSE, /* It lets the index equal its bound, and nothing else stops that. */
} GuardKind;

typedef struct {
    GuardKind kind;
    int line; /* Of a loose guard. */
} IndexGuard;

/* For the first subscript of that array on that line. Only conditions that decide whether the
 * access runs, and that bound a variable from which its index is computed, count as guards. */
IndexGuard index_guard_find(const char *text, size_t size, int line, const char *array);
