/* url.h: where a repository is, and whether that is the GitHub that $GITHUB_TOKEN belongs to.
 * Returned strings are interned. */
#pragma once

#include <stdbool.h>

/* Whether a location is written as a URL (SCHEME://... or USER@HOST:PATH), not as a path. */
bool url_is_url(const char *location);

/* The text with the user name and password of any URL in it left out. */
const char *url_without_credentials(const char *text);

/* From $GITHUB_SERVER_URL, else from $GITHUB_API_URL, else https://github.com. */
const char *url_github_server(void);

/* Whether the URL has that server's scheme, host and port. */
bool url_is_on_github(const char *url);

/* OWNER/NAME for a repository on that server, also by SSH; otherwise NULL. */
const char *url_github_repository(const char *url);
