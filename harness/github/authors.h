/* authors.h: whose markers to believe. Anyone can copy one, so it counts only from the token's own
 * account, from GitHub Actions, or from whoever set clgrade's status on the commit that it names,
 * which takes write access. */
#pragma once

#include "github/client.h"
#include "github/marker.h"

typedef struct Authors Authors;

Authors *authors_new(GitHub *github, GError **error);

/* Sets *marker to that of a comment or review in the repository, or to none when it is not ours or
 * not of that kind and task. A NULL task stands for any. Fails only when GitHub does. */
bool authors_read_marker(Authors *authors, const char *repository, const cJSON *comment,
                         const char *kind, const char *task, Marker *marker, GError **error);

void authors_free(Authors *authors);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Authors, authors_free)
