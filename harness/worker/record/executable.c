/* The sandbox ignores chmod, which Landlock cannot keep inside a folder, but a linker uses it to
 * make its output executable. A copy created with the new mode does as well. */
#include "layer.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "copy.h"

EXPORTED int chmod(const char *path, mode_t mode)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    if (!S_ISREG(status.st_mode) || !(mode & ~status.st_mode & S_IXUSR))
        return 0;
    return copy_over(path, path, mode);
}

/* What chmod(1) calls. */
EXPORTED int fchmodat(int folder, const char *path, mode_t mode, int flags)
{
    (void)flags;
    return folder == AT_FDCWD ? chmod(path, mode) : 0;
}
