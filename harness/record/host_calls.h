/* host_calls.h: what a recording shows to be wrong with a host program. A pure function.
 *
 * A finding is {rule, path, line, ...}; the other keys are given with each rule in host_calls.c. */
#pragma once

#include "base/json.h"
#include "record/recording.h"

typedef struct {
    const Recording *recording;
    const cJSON *places; /* By site, in decimal: {path, line, direct}. */
    const char *output;  /* All that the program printed. */
    bool succeeded;      /* It exited with status 0. */
} HostRun;

void host_calls_review(const HostRun *run, cJSON *findings);

/* Appends {rule, path, line}, with the place of the call, which may be NULL. */
cJSON *host_finding_add(cJSON *findings, const char *rule, const HostRun *run,
                        const RecordedCall *call);
