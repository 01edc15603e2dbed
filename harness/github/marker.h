/* marker.h: the hidden first line by which clgrade knows its own comments again. */
#pragma once

#include "base/json.h"

typedef struct {
    char *kind; /* summary, review or comment. */
    char *task;
    char *commit;
    char *label;  /* A summary's result_label or a comment's rule. */
    char *digest; /* Of what the comment says. */
} Marker;

Marker *marker_new(const char *kind, const cJSON *result, const char *label, const char *content);

/* The marker's line followed by the text. Free it. */
char *marker_prepend(const Marker *marker, const char *text);

/* The marker that a body starts with, whoever wrote it: see authors.h. NULL for none. */
Marker *marker_parse(const char *body);

/* Whether the two say the same thing, about whichever commit. */
bool marker_matches(const Marker *marker, const Marker *other);

void marker_free(Marker *marker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Marker, marker_free)
