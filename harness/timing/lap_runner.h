/* lap_runner.h: the buffers of a timed problem, and verified laps of a job against a baseline. */
#pragma once

#include "task/dataset.h"
#include "timing/stopping_rule.h"

enum {
    LEAST_LAP_LIMIT_SECONDS = 5, /* That any lap may take. */
};

typedef struct LapRunner LapRunner;

/* The subject's problem and the secret must outlive it. */
LapRunner *lap_runner_new(const Subject *subject, const char *secret, size_t usual_laps,
                          bool is_for_many, GError **error);

/* The baseline works in the very same buffers, since some memory is slower than other. Its laps are
 * not verified. */
bool lap_runner_set_baseline(LapRunner *runner, Session *baseline, GError **error);

/* Runs the session's timed case until there are enough laps, or until found is wrong. */
bool lap_runner_run(LapRunner *runner, Session *session, bool changes_inputs, Laps *laps,
                    CaseResult *found, GError **error);

/* Of the last lap's inputs. */
guint64 lap_runner_seed(const LapRunner *runner);

void lap_runner_free(LapRunner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LapRunner, lap_runner_free)
