#include "submission/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

/* O_NONBLOCK, because opening a FIFO would wait for ever. */
static const int OPEN_FLAGS = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;

static void *refuse_unopened(const char *path, GError **error)
{
    if (errno == ELOOP)
        return tree_refuse_link(path, error);
    if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG || errno == ENXIO)
        return tree_refuse_missing(path, error);
    return error_from_errno_null(error, "cannot open %s", path);
}

static GBytes *folder_read(void *root, const char *path, size_t max_bytes, GError **error)
{
    g_auto(Descriptor) fd = open(root, O_PATH | O_CLOEXEC | O_DIRECTORY);
    if (fd < 0)
        return error_from_errno_null(error, "cannot open %s", (char *)root);
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    for (char **part = parts; *part; part++) {
        g_auto(Descriptor) parent = fd;
        fd = openat(parent, *part, OPEN_FLAGS);
        if (fd < 0)
            return refuse_unopened(path, error);
    }
    struct stat status;
    if (fstat(fd, &status) != 0)
        return refuse_unopened(path, error);
    if (!S_ISREG(status.st_mode))
        return tree_refuse_missing(path, error);
    if ((guint64)status.st_size > max_bytes)
        return tree_refuse_size(path, max_bytes, error);
    return file_read_descriptor(fd, path, max_bytes, error);
}

static int entry_type(DIR *folder, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type == DT_UNKNOWN &&
        fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        return IFTODT(status.st_mode);
    return entry->d_type;
}

static bool list_below(int taken_fd, const char *prefix, TreeListing *listing, GError **error)
{
    g_autoptr(DIR) folder = taken_fd < 0 ? NULL : fdopendir(taken_fd);
    for (const struct dirent *entry; folder && (errno = 0, entry = readdir(folder));) {
        if (!tree_path_is_valid(entry->d_name) || g_str_equal(entry->d_name, ".git"))
            continue;
        const int type = entry_type(folder, entry);
        g_autofree char *path = g_build_filename(prefix, entry->d_name, NULL);
        const TreeEntry kind = type == DT_REG ? TREE_FILE : type == DT_LNK ? TREE_LINK : TREE_OTHER;
        if (!tree_listing_add(listing, path, kind, error))
            return false;
        if (type == DT_DIR &&
            !list_below(openat(dirfd(folder), entry->d_name, OPEN_FLAGS | O_DIRECTORY), path,
                        listing, error))
            return false;
    }
    return errno == 0 ||
           error_from_errno(error, "cannot list the folder %s", *prefix ? prefix : ".");
}

static bool folder_list(void *root, TreeListing *listing, GError **error)
{
    return list_below(open(root, O_RDONLY | O_CLOEXEC | O_DIRECTORY), "", listing, error);
}

Tree *tree_open_folder(const char *path, GError **error)
{
    static const TreeOperations operations = {folder_read, folder_list, g_free};
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return error_set_null(error, ERROR_MISSING, "there is no folder %s", path);
    return tree_new(&operations, g_strdup(path), NULL);
}
