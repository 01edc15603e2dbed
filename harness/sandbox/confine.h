/* confine.h: what a worker does to itself before it sees anything of a student's. It needs neither
 * root nor namespaces, and cannot be undone. */
#pragma once

#include "sandbox/confinement.h"

/* Fails with the cause and the cure where this kernel cannot confine. */
bool confine_available(GError **error);

/* Leaves the toolchain to read and the current folder to write. Call it with one thread. */
bool confine_self(const Confinement *confinement, GError **error);
