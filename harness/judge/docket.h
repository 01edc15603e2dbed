/* docket.h: the submissions waiting to be judged, and the evidence cache in front of them. Several
 * threads may work through one docket. */
#pragma once

#include "judge/candidate.h"

typedef struct {
    size_t index;
    const Submission *submission;
    char *key;
    int tries;
} DocketEntry;

typedef struct Docket Docket;

Docket *docket_new(Submission *const *submissions, size_t count, JudgeCallback callback,
                   void *context);

/* Takes up to room entries that need examining, passing on those before them whose evidence is
 * known. Returns zero when none is left, or the callback has asked to stop. */
size_t docket_take(Docket *docket, Lab *lab, DocketEntry **entries, size_t room);

/* Takes the evidence for an entry. After a first fault of the machine's, such as a worker killed
 * from outside, the entry goes back to wait instead. */
void docket_settle(Docket *docket, DocketEntry *entry, cJSON *evidence);

bool docket_has_waiting(Docket *docket);
bool docket_is_stopped(Docket *docket);

/* Whether there is anything to build. */
bool docket_has_code(const Task *task, const Submission *submission);

void docket_free(Docket *docket);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Docket, docket_free)
