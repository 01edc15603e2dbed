/* on_time_commit.h: finds in GitHub's records what a late submission held at the deadline. */
#pragma once

#include "batch/state.h"

/* Adds a handin for the last on-time commit of each late one, as another attempt of its student. */
bool on_time_commit_add_all(Batch *batch, GError **error);
