#include "submission/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/language.h"
#include "base/text.h"
#include "submission/unit.h"

enum {
    CLASS_MAX_EXPANDED_MIB = 1024,
    STUDENT_MAX_EXPANDED_MIB = 256
};

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)

typedef struct {
    Archive *archive;
    Tree *tree;
    GPtrArray *paths; /* May be NULL. */
    gint64 bytes_left;
    int unsafe_count;
} Expansion;

bool archive_has_suffix(const char *name)
{
    return text_has_match(name, "(?i)\\.(zip|tar|tar\\.gz|tgz)\\z");
}

static const char *last_error(Archive *archive)
{
    return text_keep(g_strchomp(g_strdup(archive_error_string(archive) ?: "it is damaged")));
}

/* Counts the bytes that really come out, since a header's size may lie. */
static GBytes *inflate_entry(Expansion *expansion, const char *path, size_t max_bytes,
                             GError **error)
{
    g_autoptr(GString) data = g_string_new(NULL);
    char block[65536];
    for (la_ssize_t got; (got = archive_read_data(expansion->archive, block, sizeof block)) != 0;) {
        if (got < 0)
            return error_set_null(error, ERROR_UNUSABLE, _("%s cannot be unpacked (%s)"), path,
                                  last_error(expansion->archive));
        expansion->bytes_left -= got;
        if (data->len + got > max_bytes)
            return tree_refuse_size(path, max_bytes, error);
        g_string_append_len(data, block, got);
    }
    return g_bytes_new_take(g_memdup2(data->str, data->len + 1), data->len);
}

static void add_entry(Expansion *expansion, struct archive_entry *header)
{
    /* Only a zip can pass over an entry without inflating it. */
    const bool can_skip = archive_format(expansion->archive) == ARCHIVE_FORMAT_ZIP;
    const gint64 size = MAX(archive_entry_size(header), 0), bytes_before = expansion->bytes_left;
    const char *path = archive_entry_pathname(header);
    while (path && g_str_has_prefix(path, "./"))
        path += 2;
    const bool is_folder = archive_entry_filetype(header) == AE_IFDIR;
    const bool is_safe = path && tree_path_is_valid(path);
    expansion->unsafe_count += !is_folder && !is_safe;
    if (!is_folder && is_safe && !g_str_has_prefix(path, "__MACOSX/") && !strstr(path, "/.git/")) {
        GBytes *bytes = NULL;
        GError *refusal = NULL;
        const size_t max_bytes =
            archive_has_suffix(path) ? ARCHIVE_MAX_INNER_BYTES : SOURCE_MAX_BYTES;
        if (archive_entry_filetype(header) != AE_IFREG || archive_entry_hardlink(header))
            tree_refuse_link(path, &refusal);
        else if ((guint64)size > max_bytes)
            tree_refuse_size(path, max_bytes, &refusal);
        else
            bytes = inflate_entry(expansion, path, max_bytes, &refusal);
        if (tree_put(expansion->tree, path, bytes, refusal) && expansion->paths)
            g_ptr_array_add(expansion->paths, g_strdup(path));
    }
    if (!can_skip)
        expansion->bytes_left = bytes_before - size;
}

static Archive *reader_new(void)
{
    Archive *archive = archive_read_new();
    archive_read_support_filter_gzip(archive);
    archive_read_support_format_tar(archive);
    /* A zip that lacks its directory was cut short, and would silently lose students. */
    archive_read_support_format_zip_seekable(archive);
    return archive;
}

static Tree *expand(Expansion *expansion, int open_status, const char *name, int max_mib,
                    GError **error)
{
    g_autoptr(Tree) tree = expansion->tree = tree_new_in_memory();
    expansion->bytes_left = (gint64)max_mib << 20;
    int status = open_status;
    for (int count = 0; status == ARCHIVE_OK || status == ARCHIVE_WARN; count++) {
        if (count > TREE_MAX_ENTRIES || expansion->bytes_left < 0)
            return error_set_null(error, ERROR_LIMIT,
                                  _("%s expands to more than %d MiB or %d files"), name, max_mib,
                                  TREE_MAX_ENTRIES);
        struct archive_entry *header;
        status = archive_read_next_header(expansion->archive, &header);
        if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
            add_entry(expansion, header);
    }
    if (status == ARCHIVE_EOF)
        return g_steal_pointer(&tree);
    return error_set_null(error, ERROR_USAGE, _("%s is not a whole zip or tar file (%s)"), name,
                          last_error(expansion->archive));
}

Tree *archive_open(const char *path, GPtrArray *paths, int *unsafe_count, GError **error)
{
    g_autoptr(Archive) archive = reader_new();
    Expansion expansion = {.archive = archive, .paths = paths};
    const int status = archive_read_open_filename(archive, path, 65536);
    Tree *tree = expand(&expansion, status, path, CLASS_MAX_EXPANDED_MIB, error);
    if (!tree && error && error_is(*error, ERROR_LIMIT))
        g_prefix_error(error, "unpack it and grade the folder instead: ");
    *unsafe_count = expansion.unsafe_count;
    g_ptr_array_sort(paths, file_compare_names);
    return tree;
}

Tree *archive_open_inner(Tree *outer, const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = tree_read(outer, path, ARCHIVE_MAX_INNER_BYTES, error);
    if (!bytes)
        return NULL;
    g_autoptr(Archive) archive = reader_new();
    const int status =
        archive_read_open_memory(archive, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    return expand(&(Expansion){.archive = archive}, status, path, STUDENT_MAX_EXPANDED_MIB, error);
}
