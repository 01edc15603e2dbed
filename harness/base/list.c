#include "base/list.h"

void *list_at(const GPtrArray *list, bool at_end)
{
    return list && list->len ? list->pdata + (at_end ? list->len : 0) : NULL;
}

void *list_add(void **items, guint *count, size_t size)
{
    if ((*count & (*count - 1)) == 0)
        *items = g_realloc_n(*items, MAX(2 * *count, 1), size);
    return memset((char *)*items + (*count)++ * size, 0, size);
}
