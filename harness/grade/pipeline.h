/* pipeline.h: the stages that every job goes through. pipeline.c lists what each one calls. */
#pragma once

#include "grade/grading.h"

typedef enum {
    STAGE_PLAN,
    STAGE_COMPILE,
    STAGE_SIMULATE_UNTIMED,
    STAGE_START_BUILD,
    STAGE_SIMULATE,
    STAGE_ESTIMATE,
    STAGE_FINISH_BUILD,
    STAGE_CHECK,
    STAGE_SIMULATE_RECORDED,
    STAGE_ESTIMATE_RECORDED,
    STAGE_TIME, /* Nothing else of ours may be running. Jobs can go through the others side by side.
                 */
} Stage;

/* Runs the stages that are still to come, up to and including last. Returns false once the evidence
 * says why the job goes no further. */
bool pipeline_run(Grading *grading, Stage last);
