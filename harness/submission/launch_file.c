#include "submission/launch_file.h"

#include <string.h>

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "submission/copy_name.h"
#include "submission/tokens.h"
#include "submission/unit.h"

enum {
    MAX_NEIGHBOURS = 64,
    MAX_LAUNCH_FILES = 8,
};

static GHashTable *strings_in(GBytes *source)
{
    GHashTable *strings = text_table_new(NULL);
    g_autoptr(GArray) tokens = tokens_of_bytes(source);
    FOR_VALUES (const Token, token, tokens)
        if (token->kind == TOKEN_STRING && token->length > 2)
            g_hash_table_add(strings, g_strndup(token->text + 1, token->length - 2));
    return strings;
}

/* Outside all braces, a word before a bracket is a function's name. */
static bool defines_one_of(const char *text, size_t size, GHashTable *names)
{
    g_autoptr(GArray) tokens = tokens_scan(text, size);
    FOR_VALUES (const Token, token, tokens) {
        if (token->depth > 0 || !token_is(token + 1, "("))
            continue;
        g_autofree char *name = g_strndup(token->text, token->length);
        if (g_hash_table_contains(names, name))
            return true;
    }
    return false;
}

typedef struct {
    Tree *tree;
    const GPtrArray *paths, *units;
    const char *kernel;       /* The first unit's path. */
    const char *own, *shared; /* Where its launch file would be. */
    bool is_single_file;
} Search;

static bool is_other_kernel_file(const Search *search, const char *path)
{
    FOR_EACH (const Unit, unit, search->units)
        if (g_str_equal(unit->file->path, path))
            return false;
    return path_is_kernel(path);
}

static bool neighbour_defines_one_of(const Search *search, const char *path, GHashTable *names)
{
    for (guint i = 0, read = 0; i < search->paths->len && read < MAX_NEIGHBOURS; i++) {
        const char *other = search->paths->pdata[i];
        if (!is_other_kernel_file(search, other) || !path_same_folder(other, path))
            continue;
        read++;
        g_autoptr(GBytes) bytes = tree_read(search->tree, other, SOURCE_MAX_BYTES, NULL);
        if (bytes && defines_one_of(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), names))
            return true;
    }
    return false;
}

static bool names_one_of_ours(const Search *search, GHashTable *names)
{
    FOR_EACH (const Unit, unit, search->units)
        if (defines_one_of(unit->text->str, unit->text->len, names))
            return true;
    return false;
}

static bool has_expected_name(const Search *search, const char *path)
{
    return copy_name_matches(path, search->own) || copy_name_matches(path, search->shared);
}

/* Beside our kernels, it is another's only if it names none of ours. */
static bool is_anothers(const Search *search, const char *path, GBytes *launch)
{
    g_autoptr(GHashTable) names = strings_in(launch);
    if (!names_one_of_ours(search, names))
        return !has_expected_name(search, path) || neighbour_defines_one_of(search, path, names);
    return !path_same_folder(path, search->kernel) && neighbour_defines_one_of(search, path, names);
}

static const char *own_launch_path(const char *kernel)
{
    const char *name = path_file_name(kernel);
    const char *extension = strrchr(name, '.') ?: name + strlen(name);
    return text_keep(g_strdup_printf("%.*s.launch.c", (int)(extension - kernel), kernel));
}

static bool is_named_for_a_neighbour(const Search *search, const char *path)
{
    FOR_EACH (const char, other, search->paths)
        if (is_other_kernel_file(search, other) && copy_name_matches(path, own_launch_path(other)))
            return true;
    return false;
}

bool launch_file_is_named_so(const char *path)
{
    const char *name = path_file_name(path);
    return *name != '.' && strcasestr(name, "launch") &&
           text_has_match(name, "(?i)\\.(c|cc|cpp|txt)$");
}

/* One that is there but cannot be read is chosen too, so that the cause is reported. */
static bool is_usable(const Search *search, const char *path, bool may_be_anothers)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = tree_read(search->tree, path, SOURCE_MAX_BYTES, &error);
    return bytes ? !may_be_anothers || !is_anothers(search, path, bytes)
                 : !error_is(error, ERROR_MISSING);
}

/* Adds the launch files that differ from those already in the list. */
static void add_lookalikes(const Search *search, GPtrArray *found)
{
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    GBytes *first =
        found->len ? tree_read(search->tree, found->pdata[0], SOURCE_MAX_BYTES, NULL) : NULL;
    if (first)
        g_hash_table_add(seen, first);
    for (guint i = 0, read = 0; i < search->paths->len && read < MAX_LAUNCH_FILES; i++) {
        char *path = search->paths->pdata[i];
        if (!launch_file_is_named_so(path) ||
            (search->is_single_file && !has_expected_name(search, path)))
            continue;
        read++;
        g_autoptr(GBytes) bytes = tree_read(search->tree, path, SOURCE_MAX_BYTES, NULL);
        if (bytes && g_bytes_get_size(bytes) &&
            memmem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), "clg_", 4) &&
            !is_named_for_a_neighbour(search, path) && !is_anothers(search, path, bytes) &&
            g_hash_table_add(seen, g_bytes_ref(bytes)))
            g_ptr_array_add(found, path);
    }
}

LaunchChoice launch_file_choose(Tree *tree, const GPtrArray *paths, const GPtrArray *units,
                                bool is_single_file)
{
    const char *kernel = ((const Unit *)units->pdata[0])->file->path;
    const char *own = own_launch_path(kernel);
    g_autofree char *shared =
        g_strdup_printf("%.*slaunch.c", (int)(path_file_name(kernel) - kernel), kernel);
    const Search search = {tree, paths, units, kernel, own, shared, is_single_file};
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    const bool has_own = is_usable(&search, own, false);
    if (has_own || is_usable(&search, shared, true))
        g_ptr_array_add(found, has_own ? (char *)own : shared);
    add_lookalikes(&search, found);
    /* A kernel's own launch file is documented to replace the folder's. */
    guint place;
    if (has_own && g_ptr_array_find_with_equal_func(found, shared, g_str_equal, &place))
        g_ptr_array_remove_index(found, place);
    if (found->len == 0)
        return (LaunchChoice){0};
    const char *chosen = found->pdata[0];
    const bool is_sure = found->len == 1 && has_expected_name(&search, chosen);
    return (LaunchChoice){text_intern_path(chosen),
                          is_sure ? NULL : text_list_join(found, G_MAXUINT)};
}
