/* outcome.h: how the commands that grade many submissions end. */
#pragma once

#include "batch/batch.h"
#include "cli/cli.h"

/* Prints and frees the summary. */
ExitStatus outcome_report(BatchOutcome *outcome);
