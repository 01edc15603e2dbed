/* pull_owners.h: whose a pull request is, from the addresses in its commits and the roster. A name
 * alone is never enough, since students have namesakes. */
#pragma once

#include "course/roster.h"
#include "submission/pulls.h"

/* It has one of the two. */
typedef struct {
    const Person *person; /* The one student who made its last commit, and all but the teachers'. */
    const char *obstacle; /* What is in the way. Interned. */
} PullOwner;

/* A table of Pull -> PullOwner. The task branches must have been marked. */
GHashTable *pull_owners_find(const Pulls *pulls, const GPtrArray *roster);
