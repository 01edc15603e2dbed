#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

GBytes *file_read_descriptor(int fd, const char *name, size_t max_bytes, GError **error)
{
    g_autoptr(GString) data = g_string_new(NULL);
    char block[65536];
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) != 0;) {
        if (got < 0)
            return error_from_errno_null(error, "cannot read %s", name);
        if (data->len + got > max_bytes) {
            g_autofree char *limit = g_format_size_full(max_bytes, G_FORMAT_SIZE_IEC_UNITS);
            return error_set_null(error, ERROR_LIMIT, "%s is larger than the limit of %s", name,
                                  limit);
        }
        g_string_append_len(data, block, got);
    }
    return g_string_free_to_bytes(g_steal_pointer(&data));
}

GBytes *file_read(const char *path, size_t max_bytes, GError **error)
{
    g_auto(Descriptor) fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        return file_read_descriptor(fd, path, max_bytes, error);
    if (errno == ENOENT || errno == ENOTDIR)
        return error_set_null(error, ERROR_MISSING, "%s does not exist", path);
    return error_from_errno_null(error, "cannot open %s", path);
}

bool file_write(const char *path, const void *data, size_t size, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return error_from_errno(error, "cannot create %s", folder);
    g_autoptr(GError) cause = NULL;
    const GFileSetContentsFlags flags =
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING;
    return g_file_set_contents_full(path, size ? data : "", size, flags, 0666, &cause) ||
           error_set(error, ERROR_MACHINE, "%s", cause->message);
}

bool file_update(const char *path, const void *data, size_t size, GError **error)
{
    g_autoptr(GBytes) before = file_read(path, size, NULL);
    g_autoptr(GBytes) after = g_bytes_new_static(data, size);
    return (before && g_bytes_equal(before, after)) || file_write(path, data, size, error);
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *position G_GNUC_UNUSED)
{
    remove(path);
    return 0;
}

void file_remove_tree(const char *path)
{
    nftw(path, remove_entry, 32, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

int file_compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *file_list(const char *folder)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) directory = g_dir_open(folder, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, file_compare_names);
    return names;
}
