/* list.h: loops over a GPtrArray, and a growing array of structs that keeps their type. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Declares `Type *item` for each element. The list may be NULL, and must not change meanwhile. */
#define FOR_EACH(Type, item, list)                                                                 \
    for (__typeof__(Type) *(item), **item##_next = list_at(list, false),                           \
                                   **item##_end = list_at(list, true);                             \
         item##_next != item##_end && ((item) = *item##_next++, true);)

/* The same for a GArray of Type: the item points into it. */
#define FOR_VALUES(Type, item, array)                                                              \
    for (__typeof__(Type) *(item) = (array) ? (void *)(array)->data : NULL;                        \
         (item) && (item) < (__typeof__(Type) *)(void *)(array)->data + (array)->len; (item)++)

/* Where the elements start or end. */
void *list_at(const GPtrArray *list, bool at_end);

/* All zeros is an empty list. */
#define LIST(Type)                                                                                 \
    struct {                                                                                       \
        Type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        guint count;                                                                               \
    }

/* Declares a pointer to each item of a LIST in turn. */
#define FOR_ITEMS(item, list)                                                                      \
    for (typeof((list).items + 0)(item) = (list).items;                                            \
         (item) && (item) < (list).items + (list).count; (item)++)

/* Appends an item of zeros and gives its address. Earlier items may move. */
#define LIST_ADD(list)                                                                             \
    ((typeof((list).items))list_add((void **)&(list).items, &(list).count, sizeof *(list).items))

void *list_add(void **items, guint *count, size_t size);
