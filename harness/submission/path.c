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

bool path_is_opencl(const char *name)
{
    return text_has_match(name, "(?i)\\.cl(\\.txt)?\\z");
}

bool path_is_cuda(const char *name)
{
    return text_has_match(name, "(?i)\\.cu(\\.txt)?\\z");
}

bool path_is_opencl_or_cuda(const char *name)
{
    return path_is_opencl(name) || path_is_cuda(name);
}

const char *path_in_cuda(const char *path)
{
    g_autofree char *moved = text_replace(path, "(?<![^/])cl(?=/+[^/]*\\.cl\\z)", "cu");
    return text_keep(text_replace(moved, "\\.cl\\z", ".cu"));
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
    return path_is_opencl_or_cuda(name) || text_has_match(name, "(?i)\\.comp\\z");
}

bool path_is_foreign_archive(const char *name)
{
    return text_has_match(name, "(?i)\\.(rar|7z|xz|bz2)\\z");
}
