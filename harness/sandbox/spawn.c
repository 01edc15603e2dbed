#include "sandbox/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/install.h"

char *spawn_inherit(const char *name)
{
    char *value = getenv(name);
    return value ? value - strlen(name) - 1 : NULL;
}

static void arrange_descriptors(posix_spawn_file_actions_t *actions, int socket, int output)
{
    posix_spawn_file_actions_init(actions);
    posix_spawn_file_actions_addopen(actions, 0, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(actions, MAX(output, 0), 1);
    posix_spawn_file_actions_adddup2(actions, 1, 2);
    posix_spawn_file_actions_adddup2(actions, socket, SPAWN_SOCKET);
    posix_spawn_file_actions_addclosefrom_np(actions, SPAWN_SOCKET + 1);
}

pid_t spawn_worker(const char *mode, const char *folder, char *const *environment, int socket,
                   int output, GError **error)
{
    const char *program = install_helper_path("clgrade-worker");
    const char *argv[] = {program, mode, folder, NULL};

    posix_spawn_file_actions_t actions;
    arrange_descriptors(&actions, socket, output);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    pid_t pid = -1;
    const int failure =
        posix_spawn(&pid, program, &actions, &attributes, (char **)argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (!failure)
        return pid;
    errno = failure;
    error_from_errno(error, "cannot start %s", program);
    return -1;
}
