/* spawn.h: starts clgrade-worker in a session of its own, with nothing inherited. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* The worker's end of its socket. */
#define SPAWN_SOCKET 3

/* output becomes standard output and error; -1 discards them. Returns -1 on failure. */
pid_t spawn_worker(const char *mode, const char *folder, char *const *environment, int socket,
                   int output, GError **error);

/* Our own "NAME=value", borrowed from the environment; NULL when it is not set. */
char *spawn_inherit(const char *name);
