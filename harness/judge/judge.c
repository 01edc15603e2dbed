#include "judge/judge.h"

#include "base/cache.h"
#include "base/error.h"
#include "base/parallel.h"
#include "judge/bench.h"
#include "judge/build.h"
#include "judge/duel.h"
#include "judge/host.h"
#include "judge/planning.h"
#include "judge/runner.h"
#include "judge/simulation.h"
#include "task/starter.h"

enum {
    /* Each waits for its timing with a live runner, and on a GPU with a context. */
    MAX_GROUP = 16,
    /* A fault of the machine's, such as a worker killed from outside, earns one more try. */
    TRIES = 2,
};

struct Judge {
    Lab *lab;
    Bench *bench;
    Host *host; /* NULL unless the task takes whole programs. */
};

typedef struct {
    size_t index;
    const Submission *submission;
    char *key;
    int tries;
    Candidate *candidate;
} Entry;

/* Submissions that are built side by side, and then timed one by one. */
typedef struct {
    Judge *judge;
    Entry *entries[MAX_GROUP];
    size_t count;
    GError *error; /* Why there is no bench. */
} Group;

typedef struct {
    GQueue waiting;
    JudgeCallback callback;
    void *context;
    bool stopped;
} Docket;

static void entry_free(void *data)
{
    Entry *entry = data;
    g_clear_pointer(&entry->candidate, candidate_free);
    g_free(entry->key);
    g_free(entry);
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

static void *simulate(void *candidate)
{
    return simulation_run(candidate);
}

static void examine(Candidate *candidate)
{
    if (planning_run(candidate) && build_compile(candidate)) {
        GThread *simulation = g_thread_new("simulation", simulate, candidate);
        const bool is_right =
            build_extract(candidate) && runner_start(candidate) && runner_check_cases(candidate);
        if (!is_right)
            g_clear_pointer(&candidate->runner, process_free);
        json_set(candidate->evidence, "simulation", g_thread_join(simulation));
    }
    g_clear_pointer(&candidate->compiler, process_free);
}

/* The last job gets ready what the others will need after their builds. */
static void group_job(size_t index, void *context)
{
    Group *group = context;
    Judge *judge = group->judge;
    if (index < group->count) {
        examine(group->entries[index]->candidate);
    } else if (!judge->bench) {
        workshop_prepare(judge->lab->workshop, ROLE_SIMULATOR);
        judge->bench = bench_new(judge->lab, &group->error);
    }
}

static bool has_fault(const cJSON *evidence)
{
    return json_get(evidence, "fault") || json_get(json_get(evidence, "simulation"), "fault");
}

/* Trying again will not install Oclgrind. */
static bool deserves_retry(const Entry *entry)
{
    const cJSON *evidence = entry->candidate->evidence;
    g_autofree char *simulator = device_find_simulator(NULL);
    return entry->tries < TRIES &&
           (json_get(evidence, "fault") || (simulator && has_fault(evidence)));
}

static void conclude(Judge *judge, Docket *docket, Entry *entry)
{
    Candidate *candidate = entry->candidate;
    if (judge->bench && candidate_is_sound(candidate))
        bench_measure(judge->bench, candidate);
    if (deserves_retry(entry)) {
        g_clear_pointer(&entry->candidate, candidate_free);
        g_queue_push_head(&docket->waiting, entry);
        return;
    }
    if (!has_fault(candidate->evidence))
        cache_put_json("evidence", entry->key, candidate->evidence);
    docket->stopped =
        !docket->callback(entry->index, g_steal_pointer(&candidate->evidence), docket->context);
    entry_free(entry);
}

static void judge_group(Group *group, Docket *docket)
{
    Judge *judge = group->judge;
    parallel_for(group->count + 1, parallel_cores(), group_job, group);
    bool any_fault = false;
    for (size_t i = 0; i < group->count; i++) {
        Entry *entry = group->entries[i];
        if (group->error)
            json_set_string(entry->candidate->evidence, "fault", group->error->message);
        const guint waiting = docket->waiting.length;
        if (docket->stopped)
            entry_free(entry);
        else
            conclude(judge, docket, entry);
        any_fault |= docket->waiting.length > waiting;
    }
    /* The fault may have been the bench's own. */
    if (any_fault)
        g_clear_pointer(&judge->bench, bench_free);
    g_clear_error(&group->error);
}

static bool has_code(const Lab *lab, const Submission *submission)
{
    return submission->state == SUBMISSION_READY && !starter_is_untouched(lab->task, submission);
}

/* Evidence that takes no worker, or NULL. */
static cJSON *known_evidence(Lab *lab, Entry *entry)
{
    const Submission *submission = entry->submission;
    if (!has_code(lab, submission)) {
        g_autoptr(Candidate) candidate = candidate_new(lab, submission);
        return g_steal_pointer(&candidate->evidence);
    }
    if (!entry->key)
        entry->key = evidence_key(lab, submission);
    return lab->reads_cache ? cache_get_json("evidence", entry->key) : NULL;
}

/* Passes on what is known already, which includes the twins of submissions just examined. */
static void fill_group(Group *group, Docket *docket)
{
    Lab *lab = group->judge->lab;
    const size_t room = MIN(MAX_GROUP, 5 * parallel_cores());
    while (!docket->stopped && group->count < room && docket->waiting.length) {
        Entry *entry = g_queue_pop_head(&docket->waiting);
        cJSON *evidence = known_evidence(lab, entry);
        if (evidence) {
            docket->stopped = !docket->callback(entry->index, evidence, docket->context);
            entry_free(entry);
            continue;
        }
        entry->tries++;
        entry->candidate = candidate_new(lab, entry->submission);
        group->entries[group->count++] = entry;
    }
}

void judge_kernels(Judge *judge, Submission *const *submissions, size_t count,
                   JudgeCallback callback, void *context)
{
    Docket docket = {G_QUEUE_INIT, callback, context, false};
    for (size_t i = 0; i < count; i++)
        g_queue_push_tail(
            &docket.waiting,
            g_memdup2(&(Entry){.index = i, .submission = submissions[i]}, sizeof(Entry)));
    while (!docket.stopped && docket.waiting.length) {
        Group group = {.judge = judge};
        fill_group(&group, &docket);
        if (group.count > 2)
            workshop_expect_many(judge->lab->workshop);
        if (group.count)
            judge_group(&group, &docket);
    }
    g_queue_clear_full(&docket.waiting, entry_free);
}

void judge_all(Judge *judge, Submission *const *submissions, size_t count, JudgeCallback callback,
               void *context)
{
    if (judge->host)
        host_judge_all(judge->host, submissions, count, callback, context);
    else
        judge_kernels(judge, submissions, count, callback, context);
}

static bool keep_evidence(size_t index G_GNUC_UNUSED, cJSON *evidence, void *context)
{
    *(cJSON **)context = evidence;
    return true;
}

cJSON *judge_one(Judge *judge, Submission *submission)
{
    cJSON *evidence = NULL;
    judge_all(judge, &submission, 1, keep_evidence, &evidence);
    return evidence;
}

cJSON *judge_duel(Judge *judge, const Submission *old, const Submission *new)
{
    g_autoptr(Candidate) before = candidate_new(judge->lab, old);
    g_autoptr(Candidate) after = candidate_new(judge->lab, new);
    Entry entries[] = {{.candidate = before}, {.candidate = after}};
    Group group = {.judge = judge};
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++)
        if (has_code(judge->lab, entries[i].candidate->submission))
            group.entries[group.count++] = &entries[i];
    parallel_for(group.count + 1, parallel_cores(), group_job, &group);
    for (size_t i = 0; i < group.count; i++) {
        Candidate *candidate = group.entries[i]->candidate;
        if (group.error)
            json_set_string(candidate->evidence, "fault", group.error->message);
        else if (candidate_is_sound(candidate))
            bench_measure(judge->bench, candidate);
    }
    g_clear_error(&group.error);
    g_autoptr(Bench) bench = g_steal_pointer(&judge->bench);
    return duel_run(bench, before, after);
}

void judge_warm_up(Judge *judge)
{
    for (Role role = 0; role < ROLE_COUNT; role++)
        workshop_prepare(judge->lab->workshop, role);
    if (!judge->bench && !judge->host)
        judge->bench = bench_new(judge->lab, NULL);
}

Judge *judge_new(const Task *task, const JudgeOptions *options, GError **error)
{
    g_autoptr(Judge) judge = g_new0(Judge, 1);
    judge->lab = lab_new(task, options, error);
    if (judge->lab && task->host && !(judge->host = host_new(judge, judge->lab, options, error)))
        return NULL;
    return judge->lab ? g_steal_pointer(&judge) : NULL;
}

void judge_free(Judge *judge)
{
    g_clear_pointer(&judge->host, host_free);
    g_clear_pointer(&judge->bench, bench_free);
    g_clear_pointer(&judge->lab, lab_free);
    g_free(judge);
}
