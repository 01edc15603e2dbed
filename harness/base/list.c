#include "base/list.h"

void *list_at(const GPtrArray *list, bool at_end)
{
    return list && list->len ? list->pdata + (at_end ? list->len : 0) : NULL;
}
