#include "grade/queue.h"

#include "base/cache.h"
#include "task/starter.h"

enum {
    TRIES = 2,
};

struct Queue {
    GMutex lock;
    QueueEntry *entries;
    size_t count;
    GQueue waiting;
    GradeCallback callback;
    void *user_data;
    bool is_stopped;
};

Queue *queue_new(Submission *const *submissions, size_t count, GradeCallback callback,
                 void *user_data)
{
    Queue *queue = g_new(Queue, 1);
    *queue = (Queue){.entries = g_new(QueueEntry, count),
                     .count = count,
                     .callback = callback,
                     .user_data = user_data};
    for (size_t i = 0; i < count; i++) {
        queue->entries[i] = (QueueEntry){.index = i, .submission = submissions[i]};
        g_queue_push_tail(&queue->waiting, &queue->entries[i]);
    }
    return queue;
}

bool queue_has_code(const Task *task, const Submission *submission)
{
    return submission->state == SUBMISSION_READY &&
           (task->host ? submission->project != NULL : !starter_is_untouched(task, submission));
}

static char *evidence_key(const Context *context, const Submission *submission)
{
    g_autoptr(GChecksum) key = context_key(context, NULL);
    if (context->recorder) {
        recorder_add_to_key(context->recorder, key);
        cache_key_add_text(key, submission->sha256);
        cache_key_add_text(key, context->task->rubric.bandwidth > 0 ? "timed" : "");
    }
    for (guint i = 0; i <= submission->units->len; i++) {
        const Unit *unit =
            i < submission->units->len ? submission->units->pdata[i] : submission->launch;
        cache_key_add_text(key, unit && job_language(unit) == PROGRAM_CUDA ? "CUDA" : "");
        cache_key_add(key, unit ? unit->text->str : "", unit ? unit->text->len : 0);
    }
    return g_strdup(g_checksum_get_string(key));
}

/* Evidence that takes no worker, or NULL. */
static Evidence *known_evidence(const Context *context, QueueEntry *entry)
{
    if (!queue_has_code(context->task, entry->submission))
        return context_new_evidence(context);
    entry->key = entry->key ?: evidence_key(context, entry->submission);
    return context_cached(context, "evidence", entry->key);
}

Evidence *queue_cached_evidence(const Context *context, const Submission *submission)
{
    QueueEntry entry = {.submission = submission};
    Evidence *evidence = known_evidence(context, &entry);
    g_free(entry.key);
    return evidence;
}

/* Whether grading again with the same key would show the same. */
static bool is_lasting(const Evidence *evidence)
{
    const ReviewReason reason = evidence->host ? evidence->host->review_reason : REVIEW_NONE;
    FOR_ITEMS (other, evidence->other_passes)
        if (other->is_provisional)
            return false;
    return !evidence->fault && !evidence->is_provisional &&
           (reason == REVIEW_NONE || reason >= REVIEW_FIRST_LASTING);
}

static void pass_on(Queue *queue, const QueueEntry *entry, Evidence *evidence)
{
    if (queue->is_stopped)
        evidence_free(evidence);
    else
        queue->is_stopped = !queue->callback(entry->index, evidence, queue->user_data);
}

QueueEntry *queue_take(Queue *queue, const Context *context)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    while (!queue->is_stopped && queue->waiting.length) {
        QueueEntry *entry = g_queue_pop_head(&queue->waiting);
        Evidence *evidence = known_evidence(context, entry);
        if (!evidence)
            return entry;
        pass_on(queue, entry, evidence);
    }
    return NULL;
}

void queue_settle(Queue *queue, QueueEntry *entry, Evidence *evidence)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    if (evidence->fault && ++entry->tries < TRIES) {
        evidence_free(evidence);
        g_queue_push_head(&queue->waiting, entry);
        return;
    }
    if (is_lasting(evidence))
        evidence_store("evidence", entry->key, evidence);
    pass_on(queue, entry, evidence);
}

bool queue_has_waiting(Queue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    return queue->waiting.length;
}

bool queue_is_stopped(Queue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    return queue->is_stopped;
}

void queue_free(Queue *queue)
{
    for (size_t i = 0; i < queue->count; i++)
        g_free(queue->entries[i].key);
    g_queue_clear(&queue->waiting);
    g_free(queue->entries);
    g_free(queue);
}
