/* Part of the worker as well as of the layer, since POCL runs in both. */
#include "copy.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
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

int copy_over(const char *from, const char *to, mode_t mode)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s.copy%d", to, gettid());
    const int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return -1;
    const int target = open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    const bool copied =
        target >= 0 && copy_bytes(source, target) && renameat(AT_FDCWD, copy, AT_FDCWD, to) == 0;
    const int cause = errno;
    if (!copied && target >= 0)
        unlink(copy);
    close(source);
    close(target);
    errno = cause;
    return copied ? 0 : -1;
}

/* Before Linux 5.19, Landlock lets no file move to another folder. POCL moves every file that it
 * compiles, and does not fall back on a copy as mv does. */
__attribute__((visibility("default"))) int rename(const char *from, const char *to)
{
    const int result = renameat(AT_FDCWD, from, AT_FDCWD, to);
    struct stat status;
    if (result == 0 || errno != EXDEV || lstat(from, &status) != 0 || !S_ISREG(status.st_mode))
        return result;
    return copy_over(from, to, status.st_mode) == 0 ? unlink(from) : -1;
}
