/* rescore.h: applies today's settings to the results that a run does not grade. No kernel runs. */
#pragma once

#include "batch/state.h"

/* Finds the push times that today's deadlines need, for this run's work and for earlier results. */
bool rescore_find_pushes(Batch *batch, GError **error);

/* Settles which versions compete, and scores and saves every result that is not up to date. */
bool rescore_folder(Batch *batch, GError **error);
