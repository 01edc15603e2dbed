/* teams.h: group assignments in Moodle's and Canvas's exports. Canvas, and Moodle from 4.1, export
 * one copy under the group's name. Earlier Moodles export a copy for each member, as GROUP-NAME. */
#pragma once

#include "course/roster.h"
#include "submission/uploads.h"

/* A table of Upload -> the roster's people in the group that it is named for. roster may be NULL.
 * Takes the group off each GROUP-NAME among the uploads' names. *hides_members says whether
 * Canvas's files are named for groups whose other members the roster does not tell. */
GHashTable *teams_find(const GPtrArray *roster, GPtrArray *uploads, bool *hides_members);
