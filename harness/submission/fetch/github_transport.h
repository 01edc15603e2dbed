/* github_transport.h: git's HTTP protocol through libcurl, for fetches that use the token.
 * libgit2's own client would leak the token through a redirect to another port of the host. */
#pragma once

#include <git2.h>
#include <glib.h>

typedef struct {
    const char *token;
    /* Why the fetch failed, when the fault was in HTTP. At most one is set. */
    long refusal;         /* The status with which the server answered. */
    const char *distrust; /* What is wrong with its certificate. */
    char *fault;
} GitHubSession;

/* A git_transport_cb, whose payload is the session. No request leaves GitHub's server. */
int github_transport_new(git_transport **out, git_remote *owner, void *session);
