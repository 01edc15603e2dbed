/* pull_owners.h: whose a pull request is, from the addresses in its commits and the roster. A name
 * alone is never enough, since students have namesakes. */
#pragma once

#include "course/roster.h"
#include "submission/pulls.h"

typedef struct PullOwners PullOwners;

/* Borrows both. The task branches must have been marked. */
PullOwners *pull_owners_new(const Pulls *pulls, const GPtrArray *roster);

/* The one student who made all of its commits but the teachers', and its last one. Otherwise NULL,
 * and *obstacle (interned) says what is in the way. */
const Person *pull_owners_find(const PullOwners *owners, const Pull *pull, const char **obstacle);

void pull_owners_free(PullOwners *owners);
