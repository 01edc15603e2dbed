#include "sandbox/landlock.h"

#include <fcntl.h>
#include <glob.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "base/file.h"

/* Newer than Debian 12's headers. */
#define ACCESS_TRUNCATE (1ULL << 14)

#define READ (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define RUN (READ | LANDLOCK_ACCESS_FS_EXECUTE)
#define WRITE (READ | LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE)
#define OWN                                                                                        \
    (RUN | WRITE | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_DIR |                     \
     LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REFER)

typedef struct {
    const char *pattern;
    guint64 access;
} Grant;

typedef struct {
    int descriptor;
    guint64 handled;
} Ruleset;

/* Not all of /usr: people keep projects in /usr/src and /usr/local/share. */
static const Grant toolchain[] = {
    {"{,/usr}/{bin,lib,lib64,libexec}", RUN},
    {"/usr/include", READ},
    {"/usr/share/pocl", READ},
    {"/etc/{ld.so.cache,OpenCL}", READ},
    {"/proc/{cpuinfo,meminfo}", READ},
    {"/proc/self/maps", READ}, /* Intel's CPU runtime finds its own files through it. */
    {"/sys/devices/system/{cpu,node}", READ},
    {"/dev/{urandom,zero}", READ},
    {"/dev/null", WRITE},
    {".", OWN},
    {NULL, 0},
};

static const Grant projects[] = {
    {"/usr/share/{cmake*,pkgconfig}", READ},
    {"/sys/kernel/mm/transparent_hugepage", READ},
    {NULL, 0},
};

static const Grant gpu[] = {
    {"/dev/{nvidia*,dri,kfd,dxg}", WRITE},
    {"/proc/self", WRITE}, /* NVIDIA's driver names its threads. */
    {"/proc/{driver,devices,modules,sys/vm}", READ},
    {"/sys", READ},
    {"/usr/share/libdrm", READ},
    {"/usr/local/cuda/{lib64,include}", RUN}, /* For NVRTC. */
    {NULL, 0},
};

/* Relative to the driver's folder, for one installed under a prefix of its own. */
static const Grant driver[] = {
    {".", RUN},
    {"../{bin,libexec,*-linux-gnu,amdgcn}", RUN},
    {"../share/pocl", READ},
    {NULL, 0},
};

/* A program loads its driver only once it is confined. Intel's needs libraries one folder up. */
static const Grant driver_libraries[] = {
    {"../lib*.so*", RUN},
    {NULL, 0},
};

/* In $OCL_ICD_VENDORS, for the same reason. */
static const Grant driver_list[] = {
    {".", LANDLOCK_ACCESS_FS_READ_DIR},
    {"*.icd", READ},
    {NULL, 0},
};

int landlock_version(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

static void grant_path(const Ruleset *ruleset, const char *path, guint64 access)
{
    g_auto(Descriptor) descriptor = open(path, O_PATH | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return;
    if (!S_ISDIR(status.st_mode))
        access &= ~LANDLOCK_ACCESS_FS_READ_DIR;
    const struct landlock_path_beneath_attr rule = {access & ruleset->handled, descriptor};
    syscall(SYS_landlock_add_rule, ruleset->descriptor, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

static void grant_all(const Ruleset *ruleset, const char *base, const Grant *grants)
{
    for (; grants->pattern; grants++) {
        glob_t found = {0};
        glob(file_join(base, grants->pattern), GLOB_BRACE | GLOB_NOSORT, NULL, &found);
        for (size_t i = 0; i < found.gl_pathc; i++)
            grant_path(ruleset, found.gl_pathv[i], grants->access);
        globfree(&found);
    }
}

bool landlock_restrict(const Confinement *confinement, GError **error)
{
    const int version = landlock_version();
    const guint64 first_unknown = version >= 3   ? ACCESS_TRUNCATE << 1
                                  : version == 2 ? ACCESS_TRUNCATE
                                                 : LANDLOCK_ACCESS_FS_REFER;
    const struct landlock_ruleset_attr attributes = {.handled_access_fs = first_unknown - 1};
    g_auto(Descriptor) descriptor =
        syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    if (descriptor < 0)
        return error_from_errno(error, "cannot create a Landlock ruleset");

    const Ruleset ruleset = {descriptor, attributes.handled_access_fs};
    grant_all(&ruleset, "", toolchain);
    if (confinement->runs_projects)
        grant_all(&ruleset, "", projects);
    const char *vendors = g_getenv("OCL_ICD_VENDORS");
    if (confinement->runs_projects && vendors && g_path_is_absolute(vendors)) {
        if (g_str_has_suffix(vendors, ".icd"))
            grant_path(&ruleset, vendors, READ);
        else
            grant_all(&ruleset, vendors, driver_list);
    }
    for (char *const *folder = confinement->toolchain; folder && *folder; folder++)
        grant_path(&ruleset, *folder, RUN);
    if (confinement->uses_gpu)
        grant_all(&ruleset, "", gpu);
    if (confinement->driver_folder)
        grant_all(&ruleset, confinement->driver_folder, driver);
    if (confinement->driver_folder && confinement->runs_projects)
        grant_all(&ruleset, confinement->driver_folder, driver_libraries);
    return syscall(SYS_landlock_restrict_self, descriptor, 0) == 0 ||
           error_from_errno(error, "cannot enter the Landlock sandbox");
}
