/* fetch.h: a temporary bare copy of a remote repository. The clgrade-fetch helper makes it under
 * limits, and removes it when this process lets go of it or dies. Safe to use from threads. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/error.h"

/* A refspec for the remote's HEAD, which becomes the copy's HEAD. */
#define FETCH_HEAD_REF "refs/heads/clgrade-remote-head"
#define FETCH_HEAD_REFSPEC "+HEAD:" FETCH_HEAD_REF

/* The URL travels in the environment, since other users can read a command line. */
#define FETCH_URL_VARIABLE "CLGRADE_FETCH_URL"

/* All that the helper writes to its standard output. */
typedef struct {
    bool succeeded;
    ErrorCode code;
    char text[4000]; /* The copy's folder, or what went wrong. */
} FetchOutcome;

typedef struct {
    GPid helper;
    int lifeline; /* The helper cleans up and exits when this closes. */
    FetchOutcome outcome;
} Fetch;

/* Refspecs that match nothing are no error. Too large is ERROR_LIMIT; private or not there is
 * ERROR_UNUSABLE; a server that cannot be reached, fails or stalls is ERROR_MACHINE. */
Fetch *fetch_new(const char *url, const char *const *refspecs, GError **error);

void fetch_free(Fetch *fetch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fetch, fetch_free)
