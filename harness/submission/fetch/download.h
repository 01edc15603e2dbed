/* download.h: the part of clgrade-fetch that talks to the server. */
#pragma once

#include <git2.h>

#include "submission/fetch.h"

enum {
    DOWNLOAD_MAX_MIB = 1024,
    DOWNLOAD_MAX_MEMORY_MIB = 1024,
    DOWNLOAD_MAX_SILENT_SECONDS = 60,
};

/* Limits the calling process for good: a silent server ends it with SIGALRM, and too large a
 * repository with SIGXFSZ. */
bool download(const char *url, const git_strarray *refspecs, const char *folder, GError **error);
