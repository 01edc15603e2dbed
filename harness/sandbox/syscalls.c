#include "sandbox/syscalls.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"

enum {
    SOCKET_TYPE_MASK = 0xF
};

/* Nothing here reaches the network, another process, a timer (which could wake a paused worker) or
 * the file metadata that Landlock does not guard. */
static const char *const everyone =
    "read write readv writev pread64 pwrite64 lseek close close_range dup dup2 dup3 sendmsg "
    "recvmsg stat lstat fstat newfstatat statx statfs fstatfs access faccessat "
    "faccessat2 readlink readlinkat getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink "
    "unlinkat rename renameat renameat2 ftruncate umask brk mmap munmap mremap mprotect futex "
    "set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity getcpu "
    "rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall exit exit_group poll "
    "ppoll nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times getpid "
    "gettid getppid getuid geteuid getgid getegid getrusage getrlimit getrandom uname sysinfo "
    "seccomp";

static const char *const tools = "fork vfork execve wait4 waitid pipe pipe2 select pselect6";

/* Without privileges, the id calls change nothing; posix_spawn makes them. */
static const char *const projects = "eventfd2 epoll_create1 epoll_ctl epoll_wait epoll_pwait "
                                    "rt_sigsuspend pause getpgrp getgroups setresuid setresgid";
static const char *const pretended_for_projects = "utimensat";

static const char *const gpu = "ioctl eventfd2 pipe pipe2 select pselect6 mbind get_mempolicy "
                               "set_mempolicy mlock munlock sched_get_priority_max "
                               "sched_get_priority_min memfd_create flock";

/* Scratch files need not survive a power cut, and flushing them costs a build tens of ms. */
static const char *const pretended = "fsync fdatasync chmod fchmod fchmodat";

static const char *const sealed = "fork vfork clone execve mkdir mkdirat rename renameat renameat2 "
                                  "sched_setaffinity memfd_create pipe pipe2";

/* Names that this architecture lacks are skipped. */
static int add_named(scmp_filter_ctx filter, guint32 action, const char *names)
{
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    int failure = 0;
    for (char **name = list; *name; name++) {
        const int number = seccomp_syscall_resolve_name(*name);
        if (number >= 0)
            failure |= seccomp_rule_add(filter, action, number, 0);
    }
    return failure;
}

#define ALLOW_IF(call, ...)                                                                        \
    seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, SCMP_SYS(call),                                 \
                           G_N_ELEMENTS(((struct scmp_arg_cmp[]){__VA_ARGS__})),                   \
                           (struct scmp_arg_cmp[]){__VA_ARGS__})
#define IS(argument, value) SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, G_MAXUINT32, value)

/* Before Linux 6.2, Landlock lets O_TRUNC empty a file that is not opened for writing. */
static int add_opening(scmp_filter_ctx filter)
{
    static const struct {
        guint32 mask, value;
    } flags[] = {{O_TRUNC, 0}, {O_ACCMODE, O_WRONLY}, {O_ACCMODE, O_RDWR}};
    int failure = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        failure |= ALLOW_IF(open, SCMP_A1(SCMP_CMP_MASKED_EQ, flags[i].mask, flags[i].value)) |
                   ALLOW_IF(openat, SCMP_A2(SCMP_CMP_MASKED_EQ, flags[i].mask, flags[i].value));
    return failure;
}

static int add_conditional(scmp_filter_ctx filter, const Confinement *confinement)
{
    const guint32 escapes = CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC |
                            CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET | CLONE_PARENT |
                            CLONE_UNTRACED;
    const guint32 required = confinement->runs_tools ? 0 : CLONE_THREAD;
    int failure = ALLOW_IF(clone, SCMP_A0(SCMP_CMP_MASKED_EQ, escapes | required, required));
    failure |= ALLOW_IF(tgkill, IS(0, getpid()), IS(2, SIGABRT));
    /* ROCm asks whether its threads are alive. */
    failure |= ALLOW_IF(tgkill, IS(0, getpid()), IS(2, 0));
    failure |= ALLOW_IF(prlimit64, IS(0, 0), SCMP_A2(SCMP_CMP_EQ, 0));
    /* A worker may limit the memory of a tool that it starts. */
    if (confinement->runs_tools)
        failure |= ALLOW_IF(prlimit64, IS(0, 0), IS(1, RLIMIT_AS));
    failure |= ALLOW_IF(sched_setaffinity, IS(0, 0));
    /* ROCm cannot start a thread unless it may set its cores by id. A filter cannot tell whose
     * thread an id is, so the call succeeds and does nothing. */
    failure |= seccomp_rule_add(filter, SCMP_ACT_ERRNO(0), SCMP_SYS(sched_setaffinity), 1,
                                SCMP_A0(SCMP_CMP_NE, 0));
    failure |= ALLOW_IF(prctl, IS(0, PR_SET_NAME));
    /* Newer CMake crashes unless it can make its pipes non-blocking this way. */
    if (confinement->runs_projects)
        failure |= ALLOW_IF(ioctl, IS(1, FIONBIO));
    /* Not F_SETOWN or F_SETSIG, which send signals. */
    static const int controls[] = {F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL};
    for (size_t i = 0; i < G_N_ELEMENTS(controls); i++)
        failure |= ALLOW_IF(fcntl, IS(1, controls[i]));
    /* NVIDIA's driver locks its cache, and without one takes five times as long to start. */
    static const int locks[] = {F_GETLK, F_SETLK, F_SETLKW};
    for (size_t i = 0; confinement->uses_gpu && i < G_N_ELEMENTS(locks); i++)
        failure |= ALLOW_IF(fcntl, IS(1, locks[i]));
    /* Not the advice that evicts or drops pages shared with clgrade. */
    static const int advice[] = {MADV_DONTNEED, MADV_FREE,     MADV_HUGEPAGE,     MADV_NOHUGEPAGE,
                                 MADV_DONTFORK, MADV_DONTDUMP, MADV_POPULATE_READ};
    for (size_t i = 0; i < G_N_ELEMENTS(advice); i++)
        failure |= ALLOW_IF(madvise, IS(2, advice[i]));
    return failure;
}

static bool load(scmp_filter_ctx filter, int failure, GError **error)
{
    /* no_new_privs is set already, and prctl may be gone. */
    failure = failure ?: seccomp_attr_set(filter, SCMP_FLTATR_CTL_NNP, 0);
    failure = failure ?: seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1);
    failure = failure ?: seccomp_load(filter);
    seccomp_release(filter);
    errno = -failure;
    return !failure || error_from_errno(error, "cannot load the seccomp filter");
}

bool syscalls_restrict(const Confinement *confinement, GError **error)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    int failure = add_named(filter, SCMP_ACT_ALLOW, everyone) |
                  add_named(filter, SCMP_ACT_ERRNO(0), pretended) |
                  add_named(filter, SCMP_ACT_ERRNO(EOPNOTSUPP), "fallocate") | add_opening(filter) |
                  add_conditional(filter, confinement);
    if (confinement->runs_tools)
        failure |= add_named(filter, SCMP_ACT_ALLOW, tools);
    if (confinement->runs_projects)
        failure |= add_named(filter, SCMP_ACT_ALLOW, projects) |
                   add_named(filter, SCMP_ACT_ERRNO(0), pretended_for_projects) |
                   ALLOW_IF(socketpair, IS(0, AF_UNIX),
                            SCMP_A1(SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, SOCK_STREAM));
    if (confinement->uses_gpu)
        failure |= add_named(filter, SCMP_ACT_ALLOW, gpu);
    return load(filter, failure, error);
}

bool syscalls_refuse_shared_memory(GError **error)
{
    const guint32 flags = MAP_SHARED | MAP_ANONYMOUS;
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    return load(filter,
                seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOMEM), SCMP_SYS(mmap), 2,
                                 SCMP_A1(SCMP_CMP_GT, sysconf(_SC_PAGESIZE)),
                                 SCMP_A3(SCMP_CMP_MASKED_EQ, flags, flags)),
                error);
}

bool syscalls_seal(GError **error)
{
    const guint32 refuse = SCMP_ACT_ERRNO(EPERM);
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int failure = add_named(filter, refuse, sealed);
    static const int writing[] = {O_WRONLY, O_RDWR, O_CREAT, O_TRUNC};
    for (size_t i = 0; i < G_N_ELEMENTS(writing); i++) {
        const int flag = writing[i];
        failure |= seccomp_rule_add(filter, refuse, SCMP_SYS(open), 1,
                                    SCMP_A1(SCMP_CMP_MASKED_EQ, flag, flag));
        failure |= seccomp_rule_add(filter, refuse, SCMP_SYS(openat), 1,
                                    SCMP_A2(SCMP_CMP_MASKED_EQ, flag, flag));
    }
    return load(filter, failure, error);
}
