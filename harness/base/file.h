/* file.h: whole files, bounded on the way in and atomic on the way out. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <unistd.h>

#include "base/text.h"

/* These paths are interned. A relative one starts from base, or with NULL from the current folder.
 * file_real follows links, and gives NULL where there is no file. */
#define file_join(...) text_keep(g_build_filename(__VA_ARGS__, NULL))
#define file_absolute(path, base) text_keep(g_canonicalize_filename(path, base))
#define file_real(path) text_keep(realpath(path, NULL))
#define file_folder(path) text_keep(g_path_get_dirname(path))
#define file_base_name(path) text_keep(g_path_get_basename(path))

/* `g_auto(Descriptor) fd = -1;` closes itself. */
typedef int Descriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, close, -1)

/* Fails with ERROR_MISSING, with ERROR_LIMIT past max_bytes, or with ERROR_MACHINE. The data is
 * followed by a NUL that its size does not count. */
GBytes *file_read(const char *path, size_t max_bytes, GError **error);

/* The same for an open descriptor; name is for messages. */
GBytes *file_read_descriptor(int fd, const char *name, size_t max_bytes, GError **error);

/* Replaces the file atomically, creating its folders. */
bool file_write(const char *path, const void *data, size_t size, GError **error);

/* The same, but a file that already holds the data is left alone, which spares a flush. */
bool file_update(const char *path, const void *data, size_t size, GError **error);

/* Removes a file or a whole folder, following no link. */
void file_remove_tree(const char *path);

/* The names in a folder, sorted; empty when it cannot be read. */
GPtrArray *file_list(const char *folder);

/* The order of file_list, for g_ptr_array_sort on strings. */
int file_compare_names(const void *left, const void *right);
