/* The sandbox ignores chmod, which Landlock cannot keep inside a folder, but a linker uses it to
 * make its output executable. A copy created with the new mode does as well. */
#include "layer.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool copy_bytes(int from, int to)
{
    char block[1 << 14];
    ssize_t got;
    while ((got = read(from, block, sizeof block)) > 0)
        if (write(to, block, got) != got)
            return false;
    return got == 0;
}

EXPORTED int chmod(const char *path, mode_t mode)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    if (!S_ISREG(status.st_mode) || !(mode & ~status.st_mode & S_IXUSR))
        return 0;

    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s.executable", path);
    const int from = open(path, O_RDONLY | O_CLOEXEC);
    const int to = open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    const bool copied = from >= 0 && to >= 0 && copy_bytes(from, to);
    close(from);
    close(to);
    return copied ? rename(copy, path) : -1;
}

/* What chmod(1) calls. */
EXPORTED int fchmodat(int folder, const char *path, mode_t mode, int flags)
{
    (void)flags;
    return folder == AT_FDCWD ? chmod(path, mode) : 0;
}
