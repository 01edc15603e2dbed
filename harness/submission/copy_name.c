#include "submission/copy_name.h"

#include <glib.h>
#include <string.h>

#include "base/text.h"

char *copy_name_original(const char *path)
{
    static const char mark[] = "(?i)(?<=[^/])(-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
                               "| ?\\(\\d+\\)|[ -]\\d+| (- )?(copy|копия))(?=(\\.[a-z]\\w*)+$)";
    g_autofree char *original = text_replace(path, mark, "");
    return original && !g_str_equal(original, path) ? g_steal_pointer(&original) : NULL;
}

bool copy_name_matches(const char *path, const char *original)
{
    const char *name = path_file_name(original);
    if (g_ascii_strncasecmp(path, original, name - original + strcspn(name, ".")) != 0)
        return false;
    /* No file system has longer names, and each step reads the whole name. */
    if (strlen(path) > strlen(original) + 255)
        return false;
    g_autofree char *shorter = g_strdup(path);
    while (shorter && g_ascii_strcasecmp(shorter, original) != 0) {
        g_autofree char *longer = shorter;
        shorter = copy_name_original(longer);
    }
    return shorter != NULL;
}

bool copy_name_is_kernels(const char *path, const char *kernel)
{
    return copy_name_matches(path_file_name(path), path_file_name(kernel)) ||
           copy_name_matches(path_file_name(path), path_in_cuda(path_file_name(kernel)));
}
