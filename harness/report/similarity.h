/* similarity.h: finds answers that are the same apart from names, comments and layout. */
#pragma once

#include "report/class.h"

typedef struct {
    GArray *students;      /* size_t: places in the class, in order. At least two. */
    size_t tokens;         /* The length of the answer that they share. */
    size_t unusual_tokens; /* How much of it is in neither the starter nor common answers. */
    bool identical;        /* Byte for byte. */
    GBytes *outline;       /* Of the answer: see outline.h. */
} SimilarGroup;

/* The SimilarGroups among a task's counted attempts, the most unusual first. */
GPtrArray *similarity_groups(const Class *class, size_t task);
