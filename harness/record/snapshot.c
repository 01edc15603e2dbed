#include "record/snapshot.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/file.h"
#include "base/list.h"
#include "submission/tree.h"

#define SECOND G_GINT64_CONSTANT(1000000000)
#define SECTION "libraries"
/* Bytes as they are, and the keys of cache entries that follow them. */
#define CONTENTS "(ayas)"
/* A path, its time, whether it is a product, and its contents now and before the build. */
#define INDEX "a(ayxbm" CONTENTS "m" CONTENTS ")"

enum {
    MAX_INLINE_BYTES = 32 << 10,
    PART_BYTES = 16 << 20,
};

static void file_free(void *pointer)
{
    SnapshotFile *file = pointer;
    g_free(file->path);
    g_bytes_unref(file->bytes);
    g_bytes_unref(file->source);
    g_free(file);
}

GPtrArray *snapshot_new(void)
{
    return g_ptr_array_new_with_free_func(file_free);
}

void snapshot_add(GPtrArray *snapshot, const SnapshotFile *file)
{
    SnapshotFile *copy = g_memdup2(file, sizeof *file);
    copy->path = g_strdup(file->path);
    copy->bytes = file->bytes ? g_bytes_ref(file->bytes) : NULL;
    copy->source = file->source ? g_bytes_ref(file->source) : NULL;
    g_ptr_array_add(snapshot, copy);
}

void snapshot_add_source(GPtrArray *snapshot, const char *path, GBytes *bytes, gint64 modified_at)
{
    snapshot_add(snapshot,
                 &(SnapshotFile){(char *)path, bytes, bytes, modified_at, .is_product = false});
}

GHashTable *snapshot_index(const GPtrArray *snapshot)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (SnapshotFile, file, snapshot)
        g_hash_table_insert(index, file->path, file);
    return index;
}

size_t snapshot_bytes(const GPtrArray *snapshot)
{
    size_t bytes = 0;
    FOR_EACH (const SnapshotFile, file, snapshot)
        bytes += file->bytes ? g_bytes_get_size(file->bytes) : 0;
    return bytes;
}

/* What products have in place of the folder's path. */
static char *placeholder_for(const char *folder)
{
    char *placeholder = g_strnfill(strlen(folder), '~');
    static const char start[] = "/clgrade-project-folder";
    memcpy(placeholder, start, MIN(sizeof start - 1, strlen(folder)));
    return placeholder;
}

/* All times end up in the past, so that even a coarse clock makes what is built next newer. */
static void settle_times(GPtrArray *snapshot)
{
    const gint64 now = g_get_real_time() * 1000;
    gint64 oldest = now - 4 * SECOND, newest = oldest;
    FOR_EACH (const SnapshotFile, file, snapshot) {
        if (file->modified_at != SNAPSHOT_OLDEST && file->modified_at != SNAPSHOT_NEWEST) {
            oldest = MIN(oldest, file->modified_at);
            newest = MAX(newest, file->modified_at);
        }
    }
    const gint64 shift = newest - (now - 4 * SECOND);
    FOR_EACH (SnapshotFile, file, snapshot)
        file->modified_at = file->modified_at == SNAPSHOT_NEWEST   ? now - 2 * SECOND
                            : file->modified_at == SNAPSHOT_OLDEST ? oldest - shift - 2 * SECOND
                                                                   : file->modified_at - shift;
}

static gint64 modified_at(const struct stat *status)
{
    return status->st_mtim.tv_sec * SECOND + status->st_mtim.tv_nsec;
}

static bool write_at(int descriptor, const char *data, size_t size, off_t offset)
{
    for (ssize_t done = 0; size; data += done, size -= done, offset += done)
        if ((done = pwrite(descriptor, data, size, offset)) <= 0)
            return false;
    return true;
}

static bool write_file(SnapshotFile *file, const char *path, const char *folder)
{
    /* Trees keep no modes, and any file could be a script. */
    g_auto(Descriptor) descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
    size_t size;
    const char *data = g_bytes_get_data(file->bytes, &size);
    bool written = descriptor >= 0 && write_at(descriptor, data, size, 0);
    g_autofree char *placeholder = placeholder_for(folder);
    const size_t length = strlen(folder);
    for (const char *at = data; written && file->is_product && size &&
                                (at = memmem(at, data + size - at, placeholder, length));
         at += length)
        written = write_at(descriptor, folder, length, at - data);
    const struct timespec time = {file->modified_at / SECOND, file->modified_at % SECOND};
    struct stat status;
    if (!written || futimens(descriptor, (struct timespec[]){time, time}) != 0 ||
        fstat(descriptor, &status) != 0)
        return false;
    file->modified_at = modified_at(&status);
    file->inode = status.st_ino;
    return true;
}

bool snapshot_write(GPtrArray *snapshot, const char *folder, const char *root, GError **error)
{
    settle_times(snapshot);
    g_autofree char *last = NULL;
    g_mkdir_with_parents(root, 0700);
    FOR_EACH (SnapshotFile, file, snapshot) {
        if (!tree_path_is_valid(file->path))
            return error_set(error, ERROR_MACHINE, "%s is not inside the project", file->path);
        g_autofree char *path = g_build_filename(root, file->path, NULL);
        char *parent = file->bytes ? g_path_get_dirname(path) : g_strdup(path);
        if (g_strcmp0(parent, last) != 0)
            g_mkdir_with_parents(parent, 0700);
        g_free(last);
        last = parent;
        if (file->bytes && !write_file(file, path, folder))
            return error_from_errno(error, "cannot write %s", file->path);
    }
    return true;
}

typedef struct {
    GPtrArray *snapshot;
    GHashTable *written;
    const char *folder, *root;
    size_t room;
} Reader;

static GBytes *read_product(const Reader *reader, const char *path)
{
    GBytes *bytes = file_read(path, reader->room, NULL);
    if (!bytes)
        return NULL;
    size_t size;
    char *data = g_bytes_unref_to_data(bytes, &size);
    g_autofree char *placeholder = placeholder_for(reader->folder);
    const size_t length = strlen(reader->folder);
    for (char *at = data; size && (at = memmem(at, data + size - at, reader->folder, length));
         at += length)
        memcpy(at, placeholder, length);
    return g_bytes_new_take(data, size);
}

static bool read_file(Reader *reader, char *relative, const char *path, const struct stat *status)
{
    const SnapshotFile *before = g_hash_table_lookup(reader->written, relative);
    if ((size_t)status->st_size > reader->room)
        return false;
    if (before && before->bytes && before->modified_at == modified_at(status) &&
        before->inode == status->st_ino) {
        snapshot_add(reader->snapshot, before);
    } else {
        g_autoptr(GBytes) bytes = read_product(reader, path);
        if (!bytes)
            return false;
        const bool is_same = before && before->bytes && g_bytes_equal(before->bytes, bytes);
        snapshot_add(reader->snapshot, &(SnapshotFile){relative, is_same ? before->bytes : bytes,
                                                       before ? before->source : NULL,
                                                       modified_at(status), .is_product = true});
    }
    reader->room -= status->st_size;
    return true;
}

static bool read_entry(Reader *reader, char *relative, int depth)
{
    g_autofree char *path = g_build_filename(reader->root, relative, NULL);
    struct stat status;
    if (depth > TREE_MAX_DEPTH || lstat(path, &status) != 0)
        return false;
    if (!S_ISDIR(status.st_mode))
        return depth && S_ISREG(status.st_mode) && read_file(reader, relative, path, &status);
    if (depth)
        snapshot_add(
            reader->snapshot,
            &(SnapshotFile){.path = relative, .modified_at = SNAPSHOT_OLDEST, .is_product = true});
    g_autoptr(GPtrArray) names = file_list(path);
    FOR_EACH (const char, name, names) {
        g_autofree char *below = g_build_filename(relative, name, NULL);
        if (!read_entry(reader, below, depth + 1))
            return false;
    }
    return true;
}

GPtrArray *snapshot_read(const GPtrArray *written, const char *folder, const char *root,
                         size_t max_bytes)
{
    g_autoptr(GPtrArray) snapshot = snapshot_new();
    g_autoptr(GHashTable) index = snapshot_index(written);
    Reader reader = {snapshot, index, folder, root, max_bytes};
    return read_entry(&reader, (char[]){""}, 0) ? g_steal_pointer(&snapshot) : NULL;
}

static GVariant *save_contents(GBytes *bytes)
{
    if (!bytes)
        return g_variant_new_maybe(G_VARIANT_TYPE(CONTENTS), NULL);
    size_t size;
    const guint8 *data = g_bytes_get_data(bytes, &size);
    const size_t inline_size = size <= MAX_INLINE_BYTES ? size : 0;
    g_autoptr(GVariantBuilder) parts = g_variant_builder_new(G_VARIANT_TYPE_STRING_ARRAY);
    for (size_t start = inline_size; start < size; start += PART_BYTES) {
        const size_t length = MIN(size - start, PART_BYTES);
        g_autofree char *key = g_compute_checksum_for_data(G_CHECKSUM_SHA256, data + start, length);
        cache_put(SECTION, key, data + start, length);
        g_variant_builder_add(parts, "s", key);
    }
    GVariant *start = g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, data, inline_size, 1);
    return g_variant_new_maybe(NULL, g_variant_new("(@ayas)", start, parts));
}

void snapshot_save(const GPtrArray *snapshot, const char *const *keys)
{
    g_autoptr(GVariantBuilder) builder = g_variant_builder_new(G_VARIANT_TYPE(INDEX));
    FOR_EACH (const SnapshotFile, file, snapshot)
        g_variant_builder_add(builder, "(^ayxb@m" CONTENTS "@m" CONTENTS ")", file->path,
                              file->modified_at, (gboolean)file->is_product,
                              save_contents(file->bytes),
                              save_contents(file->is_product ? file->source : NULL));
    g_autoptr(GVariant) index = g_variant_ref_sink(g_variant_builder_end(builder));
    for (; *keys; keys++)
        cache_put(SECTION, *keys, g_variant_get_data(index), g_variant_get_size(index));
}

static bool load_contents(GVariant *maybe, GBytes **bytes)
{
    g_autoptr(GVariant) contents = g_variant_get_maybe(maybe);
    if (!contents)
        return true;
    g_autoptr(GVariant) start = NULL;
    g_auto(GStrv) keys = NULL;
    g_variant_get(contents, "(@ay^as)", &start, &keys);
    g_autoptr(GString) whole =
        g_string_new_len(g_variant_get_data(start), g_variant_get_size(start));
    for (char **key = keys; *key; key++) {
        g_autoptr(GBytes) part = cache_get(SECTION, *key);
        if (!part)
            return false;
        g_string_append_len(whole, g_bytes_get_data(part, NULL), g_bytes_get_size(part));
    }
    *bytes = g_string_free_to_bytes(g_steal_pointer(&whole));
    return true;
}

GPtrArray *snapshot_load(const char *key)
{
    g_autoptr(GBytes) entry = cache_get(SECTION, key);
    if (!entry)
        return NULL;
    g_autoptr(GVariant) index =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(INDEX), entry, false));
    g_autoptr(GPtrArray) snapshot = snapshot_new();
    for (size_t i = 0; i < g_variant_n_children(index); i++) {
        SnapshotFile *file = g_new0(SnapshotFile, 1);
        g_ptr_array_add(snapshot, file);
        g_autoptr(GVariant) now = NULL;
        g_autoptr(GVariant) before = NULL;
        gboolean is_product;
        g_variant_get_child(index, i, "(^ayxb@m" CONTENTS "@m" CONTENTS ")", &file->path,
                            &file->modified_at, &is_product, &now, &before);
        if (!load_contents(now, &file->bytes) || !load_contents(before, &file->source))
            return NULL;
        file->is_product = is_product;
        if (!is_product && file->bytes)
            file->source = g_bytes_ref(file->bytes);
    }
    return g_steal_pointer(&snapshot);
}
