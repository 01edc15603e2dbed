#include "submission/path.h"

#include <string.h>

#include "base/text.h"

const char *path_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_same_folder(const char *path, const char *other)
{
    const ptrdiff_t length = path_file_name(path) - path;
    return length == path_file_name(other) - other && strncmp(path, other, length) == 0;
}

bool path_same_name(const char *path, const char *other)
{
    return g_ascii_strcasecmp(path_file_name(path), path_file_name(other)) == 0;
}

/* The endings are in lower case, and NULL is the last. */
static bool has_ending(const char *name, const char *const *endings)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    while (*endings && !g_str_has_suffix(lower, *endings))
        endings++;
    return *endings;
}

bool path_is_opencl(const char *name)
{
    return has_ending(name, (const char *[]){".cl", ".cl.txt", NULL});
}

bool path_is_cuda(const char *name)
{
    return has_ending(name, (const char *[]){".cu", ".cu.txt", NULL});
}

bool path_is_opencl_or_cuda(const char *name)
{
    return path_is_opencl(name) || path_is_cuda(name);
}

const char *path_in_cuda(const char *path)
{
    char *cuda = g_strdup(path);
    if (!g_str_has_suffix(path, ".cl"))
        return text_keep(cuda);
    cuda[strlen(cuda) - 1] = 'u';
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_str_equal(path_file_name(folder), "cl"))
        cuda[strlen(folder) - 1] = 'u';
    return text_keep(cuda);
}

GStrv paths_in_cuda(GStrv paths)
{
    GStrv cuda = g_new0(char *, g_strv_length(paths) + 1);
    for (size_t i = 0; paths[i]; i++)
        cuda[i] = g_strdup(path_in_cuda(paths[i]));
    return cuda;
}

bool path_is_kernel(const char *name)
{
    return path_is_opencl_or_cuda(name) || has_ending(name, (const char *[]){".comp", NULL});
}

bool path_is_foreign_archive(const char *name)
{
    return has_ending(name, (const char *[]){".rar", ".7z", ".xz", ".bz2", NULL});
}
