/* standings.h: from a results folder alone to each student's grade, and on to the views. */
#pragma once

#include "batch/ledger.h"

/* Writes the gradebooks and the report. What they leave out or keep is added to new_notices.
 * Fails when a result that the index lists is missing. */
bool standings_write_views(Ledger *ledger, GPtrArray *new_notices, GError **error);
