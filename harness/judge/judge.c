#include "judge/judge.h"

#include "base/parallel.h"
#include "judge/duel.h"
#include "judge/host.h"
#include "judge/lane.h"

struct Judge {
    Lane lane;
    JudgeOptions options;
    Host *host; /* NULL unless the task takes whole programs. */
};

/* Another device of the same model, which helps with a long docket. */
typedef struct {
    const Task *task;
    JudgeOptions options;
    Docket *docket;
    ParallelJob *job;
} Twin;

/* A twin that cannot start leaves its share to the others. */
static void *run_twin(void *data)
{
    Twin *twin = data;
    g_auto(Lane) lane = {lab_new(twin->task, &twin->options, NULL), NULL};
    DocketEntry *entries[LANE_MAX_GROUP];
    if (lane.lab && (lane.bench = bench_new(lane.lab, NULL)))
        lane_finish(&lane, twin->docket, entries, lane_take(&lane, twin->docket, entries));
    return NULL;
}

void judge_kernels(Judge *judge, Submission *const *submissions, size_t count,
                   JudgeCallback callback, void *context)
{
    const Lab *lab = judge->lane.lab;
    g_autoptr(Docket) docket = docket_new(submissions, count, callback, context);
    DocketEntry *entries[LANE_MAX_GROUP];
    const size_t taken = lane_take(&judge->lane, docket, entries);

    int twin_count = 0;
    while (docket_has_waiting(docket) &&
           device_twin(workshop_devices(lab->workshop), lab->device, twin_count + 1))
        twin_count++;
    g_autofree Twin *twins = g_new(Twin, twin_count);
    for (int i = 0; i < twin_count; i++) {
        twins[i] = (Twin){lab->task, judge->options, docket, NULL};
        twins[i].options.twin = i + 1;
        twins[i].job = parallel_start(run_twin, &twins[i]);
    }
    lane_finish(&judge->lane, docket, entries, taken);
    for (int i = 0; i < twin_count; i++)
        parallel_finish(twins[i].job);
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
    Lane *lane = &judge->lane;
    g_autoptr(Candidate) before = candidate_new(lane->lab, old);
    g_autoptr(Candidate) after = candidate_new(lane->lab, new);
    Candidate *with_code[2];
    size_t count = 0;
    if (docket_has_code(lane->lab->task, old))
        with_code[count++] = before;
    if (docket_has_code(lane->lab->task, new))
        with_code[count++] = after;
    lane_examine(lane, with_code, count);
    lane_measure(lane, before);
    lane_measure(lane, after);
    g_autoptr(Bench) bench = g_steal_pointer(&lane->bench);
    return duel_run(bench, before, after);
}

void judge_set_preview(Judge *judge, void (*preview)(const cJSON *evidence, void *context),
                       void *context)
{
    judge->lane.lab->preview = preview;
    judge->lane.lab->preview_context = context;
}

void judge_warm_up(Judge *judge)
{
    Lane *lane = &judge->lane;
    if (!lane->bench && !judge->host)
        lane->bench = bench_new(lane->lab, NULL);
    workshop_hire_ahead(lane->lab->workshop);
}

Judge *judge_new(const Task *task, const JudgeOptions *options, GError **error)
{
    g_autoptr(Judge) judge = g_new0(Judge, 1);
    judge->options = *options;
    Lab *lab = judge->lane.lab = lab_new(task, options, error);
    if (!lab || (task->host && !(judge->host = host_new(judge, lab, options, error))))
        return NULL;
    return g_steal_pointer(&judge);
}

void judge_free(Judge *judge)
{
    g_clear_pointer(&judge->host, host_free);
    lane_clear(&judge->lane);
    g_free(judge);
}
