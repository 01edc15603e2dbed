#include "judge/docket.h"

#include "base/cache.h"
#include "judge/bench.h"
#include "task/starter.h"

enum {
    TRIES = 2,
};

struct Docket {
    GMutex lock;
    DocketEntry *entries;
    size_t count;
    GQueue waiting;
    JudgeCallback callback;
    void *context;
    bool is_stopped;
};

Docket *docket_new(Submission *const *submissions, size_t count, JudgeCallback callback,
                   void *context)
{
    Docket *docket = g_new(Docket, 1);
    *docket = (Docket){.entries = g_new(DocketEntry, count),
                       .count = count,
                       .callback = callback,
                       .context = context};
    for (size_t i = 0; i < count; i++) {
        docket->entries[i] = (DocketEntry){.index = i, .submission = submissions[i]};
        g_queue_push_tail(&docket->waiting, &docket->entries[i]);
    }
    return docket;
}

bool docket_has_code(const Task *task, const Submission *submission)
{
    return submission->state == SUBMISSION_READY && !starter_is_untouched(task, submission);
}

static char *evidence_key(const Lab *lab, const Submission *submission)
{
    g_autoptr(GChecksum) key = lab_key(lab);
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
static cJSON *known_evidence(Lab *lab, DocketEntry *entry)
{
    if (!docket_has_code(lab->task, entry->submission)) {
        g_autoptr(Candidate) candidate = candidate_new(lab, entry->submission);
        return g_steal_pointer(&candidate->evidence);
    }
    if (!entry->key)
        entry->key = evidence_key(lab, entry->submission);
    return bench_cached(lab, "evidence", entry->key);
}

static void pass_on(Docket *docket, const DocketEntry *entry, cJSON *evidence)
{
    if (docket->is_stopped)
        cJSON_Delete(evidence);
    else
        docket->is_stopped = !docket->callback(entry->index, evidence, docket->context);
}

size_t docket_take(Docket *docket, Lab *lab, DocketEntry **entries, size_t room)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&docket->lock);
    size_t count = 0;
    while (!docket->is_stopped && count < room && docket->waiting.length) {
        DocketEntry *entry = g_queue_pop_head(&docket->waiting);
        cJSON *evidence = known_evidence(lab, entry);
        if (evidence)
            pass_on(docket, entry, evidence);
        else
            entries[count++] = entry;
    }
    return docket->is_stopped ? 0 : count;
}

void docket_settle(Docket *docket, DocketEntry *entry, cJSON *evidence)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&docket->lock);
    const bool has_fault = json_get(evidence, "fault");
    if (has_fault && ++entry->tries < TRIES) {
        cJSON_Delete(evidence);
        g_queue_push_head(&docket->waiting, entry);
        return;
    }
    if (!has_fault)
        cache_put_json("evidence", entry->key, evidence);
    pass_on(docket, entry, evidence);
}

bool docket_has_waiting(Docket *docket)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&docket->lock);
    return docket->waiting.length;
}

bool docket_is_stopped(Docket *docket)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&docket->lock);
    return docket->is_stopped;
}

void docket_free(Docket *docket)
{
    for (size_t i = 0; i < docket->count; i++)
        g_free(docket->entries[i].key);
    g_queue_clear(&docket->waiting);
    g_free(docket->entries);
    g_free(docket);
}
