/* clang.h: runs the clang that belongs to the loaded LLVM, in a process of its own. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    CLANG_MEMORY_BYTES = 768 << 20,
};

/* Two thirds of a small compilation go on loading clang's libraries. This loads clang here, where
 * POCL has loaded those already, so that each later run is only a fork. It does nothing if this
 * clang cannot be loaded so. For a process with one thread, before it is confined. */
void clang_preload(void);

/* Gives the status as waitpid does, and up to MESSAGE_MAX_LOG_BYTES of its messages. */
bool clang_run(char **command, int *status, char *log, GError **error);
