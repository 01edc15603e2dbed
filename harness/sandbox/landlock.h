/* landlock.h: which files a confined worker may open. */
#pragma once

#include "sandbox/confinement.h"

/* The kernel's Landlock ABI, or -1. */
int landlock_version(void);

bool landlock_restrict(const Confinement *confinement, GError **error);
