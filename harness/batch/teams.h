/* teams.h: group assignments in Moodle's and Canvas's exports. Canvas, and Moodle from 4.1, export
 * one copy under the group's name. Earlier Moodles export a copy for each member, as GROUP-NAME. */
#pragma once

#include "course/roster.h"
#include "submission/uploads.h"

typedef struct Teams Teams;

/* roster may be NULL. Takes the group off each GROUP-NAME among the uploads' names. */
Teams *teams_new(const GPtrArray *roster, GPtrArray *uploads);

/* The roster's people in the group that the upload is named for, or NULL. */
const GPtrArray *teams_members(const Teams *teams, const Upload *upload);

/* Whether Canvas's files are named for groups whose other members the roster does not tell. */
bool teams_hide_members(const Teams *teams, const GPtrArray *uploads);

void teams_free(Teams *teams);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Teams, teams_free)
