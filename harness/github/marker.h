/* marker.h: the hidden first line by which clgrade knows its own comments again. */
#pragma once

#include "base/json.h"

/* The strings are interned. All NULL is no marker. */
typedef struct {
    const char *kind; /* summary, review or comment. */
    const char *task;
    const char *commit;
    const char *label;  /* A summary's result_label or a comment's rule. */
    const char *digest; /* Of what the comment says. */
} Marker;

Marker marker_new(const char *kind, const cJSON *result, const char *label, const char *content);

/* The marker's line followed by the text. Interned. */
const char *marker_prepend(const Marker *marker, const char *text);

/* The marker that a body starts with, whoever wrote it: see authors.h. */
Marker marker_parse(const char *body);

/* Whether the two say the same thing, about whichever commit. */
bool marker_matches(const Marker *marker, const Marker *other);
