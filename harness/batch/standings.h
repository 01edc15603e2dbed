/* standings.h: from a results folder alone to each student's grade, and on to the views. */
#pragma once

#include "batch/ledger.h"

/* Writes the gradebooks and the report. Fails when a result that the index lists is missing. */
bool standings_write_views(Ledger *ledger, GError **error);
