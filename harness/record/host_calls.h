/* host_calls.h: what a recording shows to be wrong with a host program. A pure function. */
#pragma once

#include "record/host_evidence.h"
#include "record/recording.h"

typedef struct {
    const Recording *recording;
    const cJSON *places; /* By site, in decimal: {path, line, direct}. */
    const char *output;  /* All that the program printed. */
    bool succeeded;      /* It exited with status 0. */
} HostRun;

void host_calls_review(const HostRun *run, HostFindings *findings);

/* Where the call, which may be NULL, is made. */
HostPlace host_call_place(const cJSON *places, const RecordedCall *call);

/* Names the function, and the buffer or kernel that it acts on. */
char *host_call_describe(const cJSON *places, const RecordedCall *call);
