/* queue.h: the submissions waiting to be judged, and the evidence cache in front of them. Several
 * threads may work through one queue. */
#pragma once

#include "grade/grading.h"

typedef struct {
    size_t index;
    const Submission *submission;
    char *key;
    int tries;
} QueueEntry;

typedef struct Queue Queue;

Queue *queue_new(Submission *const *submissions, size_t count, GradeCallback callback,
                 void *user_data);

/* Takes up to room entries that need examining, passing on those before them whose evidence is
 * known. Returns zero when none is left, or the callback has asked to stop. */
size_t queue_take(Queue *queue, Context *context, QueueEntry **entries, size_t room);

/* Takes the evidence for an entry. After a first fault of the machine's, such as a worker killed
 * from outside, the entry goes back to wait instead. */
void queue_settle(Queue *queue, QueueEntry *entry, cJSON *evidence);

bool queue_has_waiting(Queue *queue);
bool queue_is_stopped(Queue *queue);

/* Whether there is anything to build. */
bool queue_has_code(const Task *task, const Submission *submission);

void queue_free(Queue *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Queue, queue_free)
