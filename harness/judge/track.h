/* track.h: the benchmark's buffers, and verified laps of one candidate against a baseline. */
#pragma once

#include "judge/race.h"

enum {
    TRACK_LAP_SECONDS = 5, /* That any lap may take. */
};

typedef struct Track Track;

Track *track_new(const Lab *lab, GError **error);

/* The baseline works in the very same buffers, since some memory is slower than other. Its laps are
 * not verified. */
bool track_seat_baseline(Track *track, Candidate *baseline, GError **error);

/* Runs laps until the race has enough, or until found holds a wrong answer. */
bool track_run(Track *track, Candidate *candidate, Race *race, cJSON *found, GError **error);

void track_free(Track *track);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Track, track_free)
