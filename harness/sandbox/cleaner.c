#include "sandbox/cleaner.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/file.h"
#include "sandbox/spawn.h"

static struct {
    GMutex lock;
    char *root;
    int socket;
    pid_t pid, owner;
    unsigned folders;
} cleaner;

static void finish(void)
{
    if (getpid() != cleaner.owner)
        return;
    shutdown(cleaner.socket, SHUT_RDWR);
    TEMP_FAILURE_RETRY(waitpid(cleaner.pid, NULL, 0));
}

static bool start(GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_from_errno(error, "cannot start the cleaner");
    g_auto(Descriptor) ours = ends[0];
    g_auto(Descriptor) theirs = ends[1];
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *name = g_strconcat("clgrade-", id, NULL);
    g_autofree char *root = g_canonicalize_filename(file_join(g_get_tmp_dir(), name), NULL);
    char *environment[] = {spawn_inherit("LD_LIBRARY_PATH"), NULL};

    /* The cleaner comes first, so that the folder never exists without it. */
    cleaner.pid = spawn_worker("cleaner", root, environment, theirs, -1, error);
    if (cleaner.pid < 0)
        return false;
    if (mkdir(root, 0700) != 0 || chmod(root, 0711) != 0)
        return error_from_errno(error, "cannot create a folder in %s (set TMPDIR to another)",
                                g_get_tmp_dir());
    cleaner.socket = g_steal_fd(&ours);
    cleaner.root = g_steal_pointer(&root);
    cleaner.owner = getpid();
    atexit(finish);
    return true;
}

char *cleaner_new_folder(GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cleaner.lock);
    if (!cleaner.root && !start(error))
        return NULL;
    /* All of one length, so that a build made in one can be moved to another. */
    g_autofree char *folder = g_strdup_printf("%s/%08x", cleaner.root, cleaner.folders++);
    if (mkdir(folder, 0700) == 0)
        return g_steal_pointer(&folder);
    return error_from_errno_null(error, "cannot create %s", folder);
}

void cleaner_watch(pid_t group)
{
    TEMP_FAILURE_RETRY(send(cleaner.socket, &group, sizeof group, MSG_NOSIGNAL));
}

void cleaner_forget(pid_t group)
{
    cleaner_watch(-group);
}

void cleaner_serve(const char *folder)
{
    /* Schedulers signal a whole job at once, and the cleaner has to be the last to go. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
    for (pid_t group; TEMP_FAILURE_RETRY(recv(SPAWN_SOCKET, &group, sizeof group, 0)) > 0;) {
        if (group > 0)
            g_hash_table_add(groups, GINT_TO_POINTER(group));
        else
            g_hash_table_remove(groups, GINT_TO_POINTER(-group));
    }
    g_autoptr(GList) watched = g_hash_table_get_keys(groups);
    for (const GList *group = watched; group; group = group->next)
        kill(-GPOINTER_TO_INT(group->data), SIGKILL);
    /* A dying worker may still add a file. */
    for (int tries = 0; tries < 100; tries++) {
        file_remove_tree(folder);
        if (access(folder, F_OK) != 0)
            return;
        g_usleep(20000);
    }
}
