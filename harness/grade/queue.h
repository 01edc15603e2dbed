/* queue.h: the submissions waiting to be graded, with the evidence cache in front of them and the
 * retry behind. Several threads may work through one queue. */
#pragma once

#include "grade/context.h"

/* Takes the evidence for submissions[index]. Returning false stops the grading. */
typedef bool (*GradeCallback)(size_t index, Evidence *evidence, void *user_data);

typedef struct {
    size_t index;
    const Submission *submission;
    char *key;
    int tries;
} QueueEntry;

typedef struct Queue Queue;

Queue *queue_new(Submission *const *submissions, size_t count, GradeCallback callback,
                 void *user_data);

/* The next entry that needs examining, after passing on those before it whose evidence is known.
 * NULL when none is left, or the callback has asked to stop. */
QueueEntry *queue_take(Queue *queue, const Context *context);

/* Takes the evidence for an entry. After a first fault of the machine's, such as a worker killed
 * from outside, the entry goes back to wait instead. */
void queue_settle(Queue *queue, QueueEntry *entry, Evidence *evidence);

/* What a queue would pass on from the cache, or NULL. */
Evidence *queue_cached_evidence(const Context *context, const Submission *submission);

bool queue_has_waiting(Queue *queue);
bool queue_is_stopped(Queue *queue);

/* Whether there is anything to build. */
bool queue_has_code(const Task *task, const Submission *submission);

void queue_free(Queue *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Queue, queue_free)
