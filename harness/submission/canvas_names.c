#include "submission/canvas_names.h"

#include <stdbool.h>
#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "submission/copy_name.h"
#include "submission/unit.h"

enum {
    MAX_FILES = 64, /* Each is searched for the name of each other. */
    MAX_MARKS = 8,
};

static bool is_mentioned(const GPtrArray *texts, const char *name)
{
    FOR_EACH (GBytes, bytes, texts) {
        size_t size;
        const char *text = g_bytes_get_data(bytes, &size);
        if (size && memmem(text, size, name, strlen(name)))
            return true;
    }
    return false;
}

static const char *own_name(const GPtrArray *texts, const char *name)
{
    for (int i = 0; i < MAX_MARKS; i++) {
        const char *shorter = text_keep(copy_name_original(name));
        if (!shorter || is_mentioned(texts, name))
            break;
        name = shorter;
    }
    return name;
}

void canvas_names_restore(Tree *tree, GHashTable *paths)
{
    guint count = 0;
    g_autofree char **given = (char **)g_hash_table_get_keys_as_array(paths, &count);
    if (count > MAX_FILES)
        return;
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (guint i = 0; i < count; i++) {
        GBytes *bytes =
            tree_read(tree, g_hash_table_lookup(paths, given[i]), SOURCE_MAX_BYTES, NULL);
        if (bytes)
            g_ptr_array_add(texts, bytes);
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(names, (char *)own_name(texts, text_intern_path(given[i])));
    for (guint i = 0; i < count; i++) {
        bool is_taken = g_hash_table_contains(paths, names->pdata[i]);
        for (guint j = 0; j < count; j++)
            is_taken |= j != i && names->pdata[j] == names->pdata[i];
        if (is_taken)
            continue;
        g_hash_table_insert(paths, g_strdup(names->pdata[i]),
                            g_strdup(g_hash_table_lookup(paths, given[i])));
        g_hash_table_remove(paths, given[i]);
    }
}
