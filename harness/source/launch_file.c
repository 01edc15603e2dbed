#include "source/launch_file.h"

#include <string.h>

#include "source/tokens.h"
#include "source/unit.h"

enum {
    MAX_NEIGHBOURS = 64,
};

static GHashTable *strings_in(GBytes *source)
{
    GHashTable *strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) tokens =
        tokens_scan(g_bytes_get_data(source, NULL), g_bytes_get_size(source));
    for (guint i = 0; i < tokens->len; i++) {
        const Token *token = &g_array_index(tokens, Token, i);
        if (token->kind == TOKEN_STRING && token->length > 2)
            g_hash_table_add(strings, g_strndup(token->text + 1, token->length - 2));
    }
    return strings;
}

/* Outside all braces, a word before a bracket is a function's name. */
static bool defines_one_of(const char *text, size_t size, GHashTable *names)
{
    g_autoptr(GArray) tokens = tokens_scan(text, size);
    int depth = 0;
    for (guint i = 0; i + 1 < tokens->len; i++) {
        const Token *token = &g_array_index(tokens, Token, i);
        depth += token_is(token, "{") - token_is(token, "}");
        if (depth > 0 || !token_is(token + 1, "("))
            continue;
        g_autofree char *name = g_strndup(token->text, token->length);
        if (g_hash_table_contains(names, name))
            return true;
    }
    return false;
}

static bool neighbour_defines_one_of(Tree *tree, const char *path, GHashTable *names)
{
    g_autofree char *folder = g_path_get_dirname(path);
    const GPtrArray *all = tree_paths(tree, NULL);
    for (guint i = 0, read = 0; all && i < all->len && read < MAX_NEIGHBOURS; i++) {
        g_autofree char *its_folder = g_path_get_dirname(all->pdata[i]);
        if (!g_str_has_suffix(all->pdata[i], ".cl") || !g_str_equal(its_folder, folder))
            continue;
        read++;
        g_autoptr(GBytes) bytes = tree_read(tree, all->pdata[i], SOURCE_MAX_BYTES, NULL);
        if (bytes && defines_one_of(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), names))
            return true;
    }
    return false;
}

bool launch_file_is_anothers(Tree *tree, const char *path, const GPtrArray *units)
{
    g_autoptr(GBytes) launch = tree ? tree_read(tree, path, SOURCE_MAX_BYTES, NULL) : NULL;
    if (!launch)
        return false;
    g_autoptr(GHashTable) names = strings_in(launch);
    for (guint i = 0; i < units->len; i++) {
        const GString *text = ((const Unit *)units->pdata[i])->text;
        if (defines_one_of(text->str, text->len, names))
            return false;
    }
    return neighbour_defines_one_of(tree, path, names);
}
