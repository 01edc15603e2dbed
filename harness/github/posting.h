/* posting.h: one result on its way to one place: what publish.c and inline.c share. */
#pragma once

#include "github/authors.h"

typedef struct {
    GitHub *github;
    Authors *authors;
    GString *dry_run; /* Unless NULL, writes are described here and not sent. */
    bool is_offline;  /* A dry run that asks nothing, and so shows a first review. */
    const cJSON *result;
    const char *task;
    const char *commit;
    const char *repository;
    int pull_request; /* Zero posts on the commit. */
    bool is_retry;
    bool review_was_refused;
    bool lacks_permission;
    int writes;
} Posting;

/* The path is under /repos/OWNER/NAME. body may be NULL. */
bool posting_write(Posting *posting, const char *method, const cJSON *body, GError **error,
                   const char *path_format, ...) G_GNUC_PRINTF(5, 6);

/* Lists what is under /repos/OWNER/NAME; offline, that is nothing. */
cJSON *posting_list(const Posting *posting, GError **error, const char *path_format, ...)
    G_GNUC_PRINTF(3, 4);

/* Gives a comment of that collection, such as "/issues/comments", a new body; NULL deletes it. */
bool posting_rewrite(Posting *posting, const char *collection, const cJSON *comment,
                     const char *text, GError **error);

typedef struct {
    const cJSON *json;
    Marker marker;
} OwnComment;

/* Those of the comments that are ours, of that kind and about this task, as OwnComment. */
GArray *posting_own_comments(Posting *posting, const cJSON *comments, const char *kind,
                             GError **error);
