/* pass_replay.h: makes a job of each pass of a recorded program. The jobs run in clean workers, on
 * our inputs and our clock. */
#pragma once

#include "grade/grading.h"

enum {
    PASS_AFTER_RECORDED = G_MAXINT / 2, /* The number of a pass that comes from another job. */
};

/* Checks every pass, for safety too. The evidence is that of the first pass that failed, or else of
 * the one that was timed, and holds the others'. A pass that cannot be decided gives the run a
 * reason for review, and without any other the result is NULL. To time the fastest, nothing else of
 * ours may be running. */
Evidence *pass_replay_all(Context *context, RecordedRun *recorded, bool times_fastest);

/* Takes the other evidence, whose passes become the first's. */
void pass_replay_add(Evidence *first, Evidence *taken);

/* Whether the pass ran and gave the right output. */
bool pass_replay_is_right(const Evidence *pass);

/* Adds the findings about the pass's own calls. */
void pass_replay_review_calls(RecordedRun *recorded, const Pass *pass, const Evidence *evidence);

/* A grading of those sources, with no cases yet. */
Grading *pass_replay_grading(Context *context, const RecordedRun *recorded,
                             const ProgramOrigins *sources);

/* The plan comes from the student's process, so it is checked like a launch.c's. */
bool pass_replay_case(const Context *context, const PassPlan *recorded, JobCase *one,
                      GError **error);
