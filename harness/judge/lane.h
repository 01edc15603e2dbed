/* lane.h: takes candidates through every stage on one device. */
#pragma once

#include "judge/bench.h"
#include "judge/docket.h"

enum {
    /* Each waits for its timing with a live runner, and on a GPU with a context. */
    LANE_MAX_GROUP = 16,
};

typedef struct {
    Lab *lab;
    Bench *bench; /* NULL until it is first needed, and after a fault. */
} Lane;

/* Builds, checks and simulates the candidates side by side. */
void lane_examine(Lane *lane, Candidate *const *candidates, size_t count);

/* The same for one, on this thread. */
void lane_examine_one(Candidate *candidate);

/* Times an examined candidate, if it has got that far. */
void lane_measure(Lane *lane, Candidate *candidate);

/* Takes a group from the docket; zero when it is finished. */
size_t lane_take(Lane *lane, Docket *docket, DocketEntry *entries[LANE_MAX_GROUP]);

/* Examines, times and settles that group, and then all that the docket still holds. */
void lane_finish(Lane *lane, Docket *docket, DocketEntry *entries[LANE_MAX_GROUP], size_t count);

void lane_clear(Lane *lane);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lane, lane_clear)
