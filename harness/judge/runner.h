/* runner.h: runs a candidate's binaries on the device. */
#pragma once

#include "judge/candidate.h"

typedef struct {
    double seconds;
    double disturbance; /* The share of the wall time that other programs took. */
} Lap;

/* A worker with room for the candidate's plans. */
Process *runner_hire(const Candidate *candidate, GError **error);

/* Loads the binaries into the candidate's runner, hiring one if it has none. */
bool runner_start(Candidate *candidate);

/* Hands it a problem's plan and buffers, and leaves it paused. */
bool runner_prepare(Candidate *candidate, guint problem, Region *const *regions, GError **error);

/* Runs what was prepared, once, and leaves it paused. */
bool runner_lap(Candidate *candidate, guint problem, double limit_seconds, Lap *lap,
                GError **error);

/* Runs and checks the first shape only, which pays for loading the code before any lap. */
bool runner_check_first_case(Candidate *candidate);

/* Runs and checks each of the task's checked shapes, and returns whether all were right. */
bool runner_check_cases(Candidate *candidate);
