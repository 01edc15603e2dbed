/* list.h: loops over a GPtrArray. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Declares `Type *item` for each element. The list may be NULL, and must not change meanwhile. */
#define FOR_EACH(Type, item, list)                                                                 \
    for (__typeof__(Type) *(item), **item##_next = list_at(list, false),                           \
                                   **item##_end = list_at(list, true);                             \
         item##_next != item##_end && ((item) = *item##_next++, true);)

/* Where the elements start or end. */
void *list_at(const GPtrArray *list, bool at_end);
