/* precompiled.h: precompiled headers for the includes at the top of a course's C++ sources. They
 * are too large to cache, so they are made in each run, once enough projects have come. */
#pragma once

#include "record/host_project.h"

Precompiled *precompiled_new(void);

/* Sets the folder's headers and their maker, if its files can use any. base is the snapshot of the
 * course's own build. Safe to call from threads. */
void precompiled_offer(const HostSetup *setup, const GPtrArray *base, HostFolder *folder);

/* After every project that has used them. */
void precompiled_free(Precompiled *precompiled);
