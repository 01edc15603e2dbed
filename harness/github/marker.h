/* marker.h: the hidden first line by which clgrade knows its own comments again. */
#pragma once

#include "github/client.h"

typedef struct {
    char *kind; /* summary, review or comment. */
    char *task;
    char *commit;
    char *label;  /* A summary's result_standing or a comment's rule. */
    char *digest; /* Of what the comment says. */
} Marker;

Marker *marker_new(const char *kind, const cJSON *result, const char *label, const char *content);

/* The marker's line followed by the text. Free it. */
char *marker_prepend(const Marker *marker, const char *text);

/* Whether the two say the same thing, about whichever commit. */
bool marker_matches(const Marker *marker, const Marker *other);

void marker_free(Marker *marker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Marker, marker_free)

/* Anyone can copy a marker, so it counts only from the token's own account, from GitHub Actions, or
 * from whoever set clgrade's status on the commit that it names, which takes write access. */
typedef struct Authors Authors;

Authors *authors_new(GitHub *github, GError **error);

/* Sets *marker to that of a comment or review in the repository, or to NULL when it is not ours or
 * not of that kind and task. A NULL task stands for any. Fails only when GitHub does. */
bool authors_read_marker(Authors *authors, const char *repository, const cJSON *comment,
                         const char *kind, const char *task, Marker **marker, GError **error);

void authors_free(Authors *authors);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Authors, authors_free)

/* The name under which the task's commit status is set. Free it. */
char *marker_status_context(const char *task);

/* A commit's statuses, newest first; none for a commit that GitHub does not have. */
cJSON *marker_list_statuses(GitHub *github, const char *repository, const char *commit,
                            GError **error);
