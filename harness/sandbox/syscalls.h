/* syscalls.h: which system calls a confined worker may make. All others fail with ENOSYS. */
#pragma once

#include "sandbox/confinement.h"

bool syscalls_restrict(const Confinement *confinement, GError **error);

/* Takes away starting threads or programs and writing files, from all threads. */
bool syscalls_seal(GError **error);

/* Shared memory stays allocated while any page of it is mapped, so most of it cannot be counted. */
bool syscalls_refuse_shared_memory(GError **error);
