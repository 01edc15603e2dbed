#include "batch/settings.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "report/gradebook_files.h"

/* Both paths are absolute. */
static char *path_from(const char *folder, const char *path)
{
    g_auto(GStrv) from = g_strsplit(folder, "/", -1);
    g_auto(GStrv) to = g_strsplit(path, "/", -1);
    size_t shared = 0;
    while (from[shared] && to[shared] && g_str_equal(from[shared], to[shared]))
        shared++;
    GString *relative = g_string_new(".");
    for (char **part = from + shared; *part; part++)
        g_string_append(relative, "/..");
    for (char **part = to + shared; *part; part++)
        g_string_append_printf(relative, "/%s", *part);
    return g_string_free(relative, false);
}

static char *existing(const char *folder, const char *relative)
{
    g_autofree char *path = g_canonicalize_filename(relative, folder);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : NULL;
}

/* For an index that does not say where its folder was: the longest end of the path that exists
 * beside the folder or in it. */
static char *find_nearby(const char *folder, const char *path)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    char *found = NULL;
    for (const char *slash = strchr(path, '/'); slash && !found; slash = strchr(slash + 1, '/'))
        found = existing(parent, slash + 1) ?: existing(folder, slash + 1);
    return found;
}

char *settings_remembered(const Ledger *ledger, const char *key)
{
    const char *path = json_string(ledger_index(ledger), key, NULL);
    const char *was_at = json_string(ledger_index(ledger), "folder", NULL);
    if (!path)
        return NULL;
    g_autofree char *folder = g_canonicalize_filename(ledger_folder(ledger), NULL);
    g_autofree char *relative = was_at ? path_from(was_at, path) : NULL;
    char *found =
        relative ? existing(folder, relative) : existing(folder, path) ?: find_nearby(folder, path);
    return found ?: g_strdup(path);
}

void settings_remember(cJSON *index, const Ledger *ledger, const char *course, const char *roster)
{
    g_autofree char *folder = g_canonicalize_filename(ledger_folder(ledger), NULL);
    json_set_string(index, "folder", folder);
    json_set_string(index, "course", course);
    json_set_string(index, "roster", roster);
}

bool settings_check_not_output(const char *path, const char *folder, GError **error)
{
    g_autofree char *real = path ? realpath(path, NULL) : NULL;
    g_autofree char *real_folder = realpath(folder, NULL);
    if (!real)
        return true;
    g_autofree char *parent = g_path_get_dirname(real), *name = g_path_get_basename(real);
    if (g_strcmp0(parent, real_folder) != 0 ||
        !(gradebook_is_file_name(name) || g_str_equal(name, "class.json")))
        return true;
    return error_set(error, ERROR_USAGE,
                     "%s is where clgrade writes a file of its own, so nothing was graded: rename "
                     "that file, and give its new name",
                     path);
}

void settings_find_overrides(const char *folder, GPtrArray *paths, GPtrArray *misnamed)
{
    g_autofree char *usual = g_build_filename(folder, "overrides.csv", NULL);
    g_autofree char *real = realpath(usual, NULL);
    if (real && !g_ptr_array_find_with_equal_func(paths, real, g_str_equal, NULL))
        g_ptr_array_add(paths, g_strdup(real));
    g_autoptr(GRegex) nearly =
        g_regex_new("^overr?ides?( ?\\(\\d+\\))?(\\.(csv|tsv|txt|xlsx?|ods))+$",
                    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) names = file_list(folder);
    for (guint i = 0; i < names->len; i++) {
        if (!g_regex_match(nearly, names->pdata[i], 0, NULL))
            continue;
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        g_autofree char *other = realpath(path, NULL);
        if (other && !g_ptr_array_find_with_equal_func(paths, other, g_str_equal, NULL) &&
            !g_ptr_array_find_with_equal_func(misnamed, other, g_str_equal, NULL))
            g_ptr_array_add(misnamed, g_steal_pointer(&other));
    }
}
