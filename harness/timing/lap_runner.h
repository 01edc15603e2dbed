/* lap_runner.h: the benchmark's buffers, and verified laps of one grading against a baseline. */
#pragma once

#include "timing/stopping_rule.h"

enum {
    LEAST_LAP_LIMIT_SECONDS = 5, /* That any lap may take. */
};

typedef struct LapRunner LapRunner;

LapRunner *lap_runner_new(const Context *context, GError **error);

/* The baseline works in the very same buffers, since some memory is slower than other. Its laps are
 * not verified. */
bool lap_runner_set_baseline(LapRunner *lap_runner, Grading *baseline, GError **error);

/* Runs laps until the laps has enough, or until found holds a wrong answer. */
bool lap_runner_run(LapRunner *lap_runner, Grading *grading, Laps *laps, cJSON *found,
                    GError **error);

void lap_runner_free(LapRunner *lap_runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LapRunner, lap_runner_free)
