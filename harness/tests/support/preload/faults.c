/* With LD_PRELOAD on clgrade: makes workers and resources fail. An event is a request to a worker,
 * named by its operation, or a call that asks the system for something.
 *
 *   FAULT_LOG    A file that gets each event's name, and "!" for each that was made to fail.
 *   FAULT_EVENT  The name of those to fail, from the one numbered FAULT_FIRST to FAULT_LAST.
 *   FAULT_SIGNAL What a worker is sent in place of the request. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

/* clgrade reads a worker's clock just before it sends a request. */
static _Thread_local pid_t worker;

static long setting(const char *name)
{
    return strtol(getenv(name) ?: "0", NULL, 10);
}

static bool fails(const char *event)
{
    static atomic_int count;
    if (strcmp(program_invocation_short_name, "clgrade") != 0)
        return false;
    const bool is_chosen = strcmp(getenv("FAULT_EVENT") ?: "", event) == 0;
    const int number = is_chosen ? count++ : 0;
    const bool is_due =
        is_chosen && number >= setting("FAULT_FIRST") && number <= setting("FAULT_LAST");
    const int log = open(getenv("FAULT_LOG") ?: "/dev/null", O_WRONLY | O_APPEND | O_CREAT, 0600);
    dprintf(log, "%s%s\n", event, is_due ? "\n!" : "");
    close(log);
    return is_due;
}

static int refuse(int code)
{
    errno = code;
    return -1;
}

int clock_getcpuclockid(pid_t pid, clockid_t *clock)
{
    worker = pid;
    return REAL(clock_getcpuclockid)(pid, clock);
}

ssize_t sendmsg(int socket, const struct msghdr *message, int flags)
{
    static const char key[] = "{\"operation\":\"";
    const struct iovec *part = message->msg_iov;
    const char *found = memmem(part->iov_base, part->iov_len, key, strlen(key));
    char event[64];
    if (found && worker > 0 && sscanf(found + strlen(key), "%63[a-z_]", event) == 1 &&
        fails(event)) {
        kill(worker, (int)setting("FAULT_SIGNAL"));
        return (ssize_t)part->iov_len;
    }
    return REAL(sendmsg)(socket, message, flags);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *data)
{
    return fails("thread") ? EAGAIN : REAL(pthread_create)(thread, attributes, run, data);
}

int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
    return fails("process") ? EAGAIN
                            : REAL(posix_spawn)(pid, path, actions, attributes, argv, envp);
}

int socketpair(int domain, int type, int protocol, int ends[2])
{
    return fails("descriptor") ? refuse(EMFILE) : REAL(socketpair)(domain, type, protocol, ends);
}

int memfd_create(const char *name, unsigned flags)
{
    return fails("memory") ? refuse(ENOMEM) : REAL(memfd_create)(name, flags);
}

int mkdir(const char *path, mode_t mode)
{
    return fails("folder") ? refuse(ENOSPC) : REAL(mkdir)(path, mode);
}
