#include "grade/queue.h"

#include "base/cache.h"
#include "grade/benchmark.h"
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
    return submission->state == SUBMISSION_READY && !starter_is_untouched(task, submission);
}

static char *evidence_key(const Context *context, const Submission *submission)
{
    g_autoptr(GChecksum) key = context_key(context);
    for (guint i = 0; i <= submission->units->len; i++) {
        const Unit *unit =
            i < submission->units->len ? submission->units->pdata[i] : submission->launch;
        cache_key_add(key, unit ? unit->text->str : "", unit ? unit->text->len : 0);
    }
    cache_key_add_text(key, submission->options);
    cache_key_add(key, submission->group, sizeof submission->group);
    return g_strdup(g_checksum_get_string(key));
}

/* Evidence that takes no worker, or NULL. */
static cJSON *known_evidence(Context *context, QueueEntry *entry)
{
    if (!queue_has_code(context->task, entry->submission)) {
        g_autoptr(Grading) grading = grading_new(context, entry->submission);
        return g_steal_pointer(&grading->evidence);
    }
    if (!entry->key)
        entry->key = evidence_key(context, entry->submission);
    return benchmark_cached(context, "evidence", entry->key);
}

static void pass_on(Queue *queue, const QueueEntry *entry, cJSON *evidence)
{
    if (queue->is_stopped)
        cJSON_Delete(evidence);
    else
        queue->is_stopped = !queue->callback(entry->index, evidence, queue->user_data);
}

size_t queue_take(Queue *queue, Context *context, QueueEntry **entries, size_t room)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    size_t count = 0;
    while (!queue->is_stopped && count < room && queue->waiting.length) {
        QueueEntry *entry = g_queue_pop_head(&queue->waiting);
        cJSON *evidence = known_evidence(context, entry);
        if (evidence)
            pass_on(queue, entry, evidence);
        else
            entries[count++] = entry;
    }
    return queue->is_stopped ? 0 : count;
}

void queue_settle(Queue *queue, QueueEntry *entry, cJSON *evidence)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    const bool has_fault = json_get(evidence, "fault");
    if (has_fault && ++entry->tries < TRIES) {
        cJSON_Delete(evidence);
        g_queue_push_head(&queue->waiting, entry);
        return;
    }
    if (!has_fault)
        cache_put_json("evidence", entry->key, evidence);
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
