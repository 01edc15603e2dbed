/* runner.h: runs a grading's binaries on the device. */
#pragma once

#include "grade/grading.h"

enum {
    RUNNER_TRUSTED_SECONDS = 120, /* For a lap of the task's own kernel at the benchmark size. */
};

typedef struct {
    double seconds;     /* Zero if the device's clock saw nothing. */
    double disturbance; /* The share of the wall time that other programs took. */
} Lap;

/* Once it has plans, starts opening a GPU for the grading, which its build then hides. */
void runner_open_ahead(Grading *grading);

/* Loads the binaries into a new runner. */
bool runner_start(Grading *grading);

/* Hands it a problem's plan and buffers, and leaves it paused. */
bool runner_prepare(Grading *grading, guint problem, Region *const *regions, GError **error);

/* Runs what was prepared, once, and leaves it paused. */
bool runner_lap(Grading *grading, guint problem, double limit_seconds, Lap *lap, GError **error);

/* Runs and checks the first shape only, which pays for loading the code before any lap. */
bool runner_check_first_case(Grading *grading);

/* Runs and checks each of the task's checked shapes, and returns whether all were right. */
bool runner_check_cases(Grading *grading);
