#include "sandbox/confine.h"

#include <ftw.h>
#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "sandbox/landlock.h"
#include "sandbox/process.h"
#include "sandbox/syscalls.h"
#include "sandbox/usage.h"

enum {
    NOBODY = 65534,
    MAX_DESCRIPTORS = 1024,
    MAX_OPEN_FOLDERS = 8,
};

bool confine_available(GError **error)
{
    if (landlock_version() < 1)
        return error_set(error, ERROR_MACHINE,
                         "Landlock is not available, so submissions cannot be confined. Use Linux "
                         "5.13 or later with landlock in the lsm= boot option (in a container, "
                         "allow the landlock system calls). For your own code, pass --no-sandbox");
    return prctl(PR_GET_SECCOMP) >= 0 ||
           error_set(error, ERROR_MACHINE,
                     "seccomp is not available, so submissions cannot be confined. Use a kernel "
                     "built with CONFIG_SECCOMP_FILTER. For your own code, pass --no-sandbox");
}

static void lower_limit(int resource, rlim_t value)
{
    struct rlimit limit = {0};
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max = MIN(value, limit.rlim_max);
    setrlimit(resource, &limit);
}

static void lower_limits(const Confinement *confinement)
{
    lower_limit(RLIMIT_CORE, 0);
    lower_limit(RLIMIT_FSIZE, confinement->file_bytes ?: PROCESS_MAX_FILE_BYTES);
    lower_limit(RLIMIT_NOFILE, MAX_DESCRIPTORS);
#ifndef __SANITIZE_ADDRESS__
    /* GPU drivers, like the sanitizer, reserve far more than they use. */
    if (confinement->memory_bytes && !confinement->uses_gpu)
        lower_limit(RLIMIT_AS, usage_mapped_bytes(getpid()) + confinement->memory_bytes);
#else
    (void)confinement;
#endif
}

static int give_away(const char *path, const struct stat *status G_GNUC_UNUSED,
                     int type G_GNUC_UNUSED, struct FTW *position G_GNUC_UNUSED)
{
    return lchown(path, NOBODY, NOBODY);
}

/* A GPU's driver has made its cache there already. What a project has made is nobody's anyway. */
static bool give_folder_away(const Confinement *confinement)
{
    return (confinement->runs_projects ? chown(".", NOBODY, NOBODY)
                                       : nftw(".", give_away, MAX_OPEN_FOLDERS, FTW_PHYS)) == 0;
}

static bool drop_privileges(const Confinement *confinement, GError **error)
{
    /* A container that maps one user has no other to become; then only capabilities go. */
    if (geteuid() == 0 && give_folder_away(confinement) &&
        (setgroups(0, NULL) != 0 || setgid(NOBODY) != 0 || setuid(NOBODY) != 0))
        return error_from_errno(error, "cannot give up root");
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capset, &header, none) == 0 ||
           error_from_errno(error, "cannot give up capabilities");
}

bool confine_self(const Confinement *confinement, GError **error)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return error_from_errno(error, "cannot set no_new_privs");
    lower_limits(confinement);
    return landlock_restrict(confinement, error) && drop_privileges(confinement, error) &&
           syscalls_restrict(confinement, error);
}
