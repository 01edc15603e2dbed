/* With LD_PRELOAD: a file under $FULL_FOLDER takes 100 bytes, and then the disk is full. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    ROOM = 100
};

ssize_t write(int fd, const void *data, size_t size)
{
    const char *folder = getenv("FULL_FOLDER");
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (!folder || readlink(link, path, sizeof path - 1) < 0 ||
        strncmp(path, folder, strlen(folder)) != 0)
        return syscall(SYS_write, fd, data, size);
    if (lseek(fd, 0, SEEK_CUR) == 0)
        return syscall(SYS_write, fd, data, size < ROOM ? size : ROOM);
    errno = ENOSPC;
    return -1;
}
