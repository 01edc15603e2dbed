/* fetch.h: a temporary bare copy of a remote repository. The clgrade-fetch helper makes it under
 * limits, and it is gone at the latest when this process is. Safe to use from threads. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/error.h"

/* A refspec for the remote's HEAD, which becomes the copy's HEAD. */
#define FETCH_HEAD_REF "refs/heads/clgrade-remote-head"
#define FETCH_HEAD_REFSPEC "+HEAD:" FETCH_HEAD_REF

/* The URL travels in the environment, since other users can read a command line. */
#define FETCH_URL_VARIABLE "CLGRADE_FETCH_URL"

enum {
    FETCH_MAX_MIB = 1024,
    FETCH_MAX_MEMORY_MIB = 1024,
    FETCH_MAX_SILENT_SECONDS = 60,
};

/* Gives the copy's folder, for the caller to remove. Refspecs that match nothing are no error. Too
 * large is ERROR_LIMIT; private or not there is ERROR_UNUSABLE; a server that cannot be reached,
 * fails or stalls is ERROR_MACHINE. */
char *fetch_to_folder(const char *url, const char *const *refspecs, GError **error);
