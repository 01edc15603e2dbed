#include "timing/device_lock.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "sandbox/usage.h"

enum {
    PATIENCE_SECONDS = 120,
    RETRY_MICROSECONDS = 3000,
};

/* An abstract socket's name is a lock that every user can take and that leaves no file. */
Descriptor device_lock_take(const Device *device)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    /* A scheduler renumbers the GPUs that it assigns. */
    const char *assigned = device->facts.is_gpu ? g_getenv("CUDA_VISIBLE_DEVICES") : NULL;
    g_snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "clgrade %s %d %s",
               device->facts.is_gpu ? device->platform : "cpu",
               device->facts.is_gpu ? device->index : 0, assigned ?: "");
    g_auto(Descriptor) lock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const double deadline = usage_now() + PATIENCE_SECONDS;
    while (bind(lock, (struct sockaddr *)&address, sizeof address) != 0) {
        if (errno != EADDRINUSE || usage_now() > deadline)
            return -1;
        g_usleep(RETRY_MICROSECONDS);
    }
    return g_steal_fd(&lock);
}
