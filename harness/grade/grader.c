#include "grade/grader.h"

#include "grade/benchmark.h"
#include "grade/blame.h"
#include "grade/host_replay.h"
#include "grade/pipeline.h"
#include "grade/program_sizes.h"

enum {
    /* Each waits for its timing with a live runner, and on a GPU with a context. */
    MAX_GROUP = 16,
    ROUNDS_OF_KERNELS = 8,
    ROUNDS_OF_PROGRAMS = 4,
};

/* One submission, from when it is taken off the queue until it is settled. */
typedef struct {
    Context *context;
    QueueEntry *entry;
    RecordedRun *recorded; /* Of a whole program. */
    Grading *grading;      /* Its job at the task's sizes, if it has one. */
    Evidence *untimed;     /* Of its passes, if the task checks them apart from timing them. */
    Evidence *evidence;
} Member;

/* Submissions that are examined side by side, and then timed one by one. */
typedef struct {
    Context *context;
    Queue *queue;
    Member members[MAX_GROUP];
    size_t count;
    GError *error; /* Why there is no benchmark. */
} Group;

static bool has_jobs_at_task_sizes(const Context *context)
{
    return !context->recorder || context->task->host->fixed_interface;
}

static int thread_count(const Context *context)
{
    return context->recorder ? recorder_threads(context->recorder) : parallel_cores();
}

/* All that can be done beside other submissions. */
static void examine(Member *member)
{
    Context *context = member->context;
    if (context->recorder && host_settings_checks_untimed(context->task->host)) {
        g_clear_pointer(&member->untimed, evidence_free);
        member->untimed =
            program_sizes_check(context, member->entry->submission, &member->recorded);
        return;
    }
    if (context->recorder && !member->recorded)
        member->recorded =
            recorder_record(context->recorder, member->entry->submission, SCALE_FULL);
    member->grading = member->recorded ? host_replay_at_task_sizes(context, member->recorded)
                                       : grading_new(context, member->entry->submission);
    if (member->grading)
        pipeline_run(member->grading, STAGE_CHECK);
}

/* The rest, with nothing else running. */
static Evidence *conclude(Member *member)
{
    if (member->untimed)
        return program_sizes_time(member->context, member->recorded,
                                  g_steal_pointer(&member->untimed));
    if (member->grading)
        pipeline_run(member->grading, STAGE_TIME);
    Evidence *evidence = member->grading ? grading_finish(g_steal_pointer(&member->grading)) : NULL;
    return member->recorded ? host_replay(member->context, member->recorded, evidence) : evidence;
}

static Evidence *examine_again(void *member)
{
    examine(member);
    return conclude(member);
}

/* CUDA is not, without an NVIDIA GPU. */
static bool may_be_timed(const Group *group)
{
    for (const Member *member = group->members; member < group->members + group->count; member++) {
        const GPtrArray *units = member->entry->submission->units;
        if (!units->len || group->context->device->languages >> job_language(units->pdata[0]) & 1)
            return true;
    }
    return false;
}

/* The first part gets ready what the others will need after their builds. */
static void examine_part(size_t index, void *user_data)
{
    Group *group = user_data;
    if (index > 0) {
        examine(&group->members[index - 1]);
    } else if (has_jobs_at_task_sizes(group->context)) {
        worker_pool_prepare(group->context->pool, ROLE_SIMULATOR);
        if (!may_be_timed(group))
            return;
        worker_pool_prepare(group->context->pool, ROLE_COMPILER);
        benchmark_prepare(group->context, &group->error);
    }
}

static void examine_group(Group *group)
{
    Context *context = group->context;
    const bool needs_device =
        !context->recorder || !host_settings_checks_untimed(context->task->host);
    if (needs_device && (group->count > 2 || !has_jobs_at_task_sizes(context)))
        worker_pool_expect_many(context->pool);
    parallel_for(group->count + 1, thread_count(context), examine_part, group);
    bool needs_workers = context->recorder;
    for (Member *member = group->members; member < group->members + group->count; member++) {
        if (member->recorded && recorder_prove(context->recorder, &member->recorded)) {
            g_clear_pointer(&member->grading, grading_free);
            examine(member);
        }
        if (member->grading && group->error)
            evidence_set_fault(member->grading->evidence, group->error->message);
        needs_workers |= member->grading && blame_needs_proof(member->grading->evidence);
    }
    g_clear_error(&group->error);
    if (!needs_workers)
        worker_pool_rest(context->pool);
}

/* Failures are proved last, when the other members' workers have gone. */
static void settle_group(Group *group)
{
    Member *const end = group->members + group->count;
    for (Member *member = group->members; member < end && !queue_is_stopped(group->queue);
         member++) {
        member->evidence = conclude(member);
        if (!blame_needs_proof(member->evidence))
            queue_settle(group->queue, member->entry, g_steal_pointer(&member->evidence));
    }
    Inquiry inquiry = {.context = group->context, .examine_again = examine_again};
    for (Member *member = group->members; member < end; member++) {
        if (member->evidence && !queue_is_stopped(group->queue))
            queue_settle(group->queue, member->entry,
                         blame_prove(&inquiry, member, g_steal_pointer(&member->evidence)));
        g_clear_pointer(&member->evidence, evidence_free);
        g_clear_pointer(&member->untimed, evidence_free);
        g_clear_pointer(&member->grading, grading_free);
        g_clear_pointer(&member->recorded, recorded_run_free);
    }
}

static bool take_group(Group *group)
{
    Context *context = group->context;
    const size_t room =
        MIN(MAX_GROUP,
            thread_count(context) * (context->recorder ? ROUNDS_OF_PROGRAMS : ROUNDS_OF_KERNELS));
    QueueEntry *entry = NULL;
    for (group->count = 0; group->count < room && (entry = queue_take(group->queue, context));)
        group->members[group->count++] = (Member){.context = context, .entry = entry};
    return group->count && !queue_is_stopped(group->queue);
}

static void grade_from(Group *group)
{
    do {
        examine_group(group);
        settle_group(group);
    } while (take_group(group));
}

/* Another device of the same model, which helps with a long queue. */
typedef struct {
    const Task *task;
    GradeOptions options;
    Queue *queue;
    ParallelJob *job;
} Twin;

/* A twin that cannot start leaves its share to the others. */
static void *run_twin(void *data)
{
    Twin *twin = data;
    g_autoptr(Grader) grader = grader_new(twin->task, &twin->options, NULL);
    Group group = {.context = grader, .queue = twin->queue};
    if (grader && benchmark_prepare(grader, NULL) && take_group(&group))
        grade_from(&group);
    return NULL;
}

void grader_run(Grader *grader, Submission *const *submissions, size_t count,
                GradeCallback callback, void *user_data)
{
    g_autoptr(Queue) queue = queue_new(submissions, count, callback, user_data);
    Group group = {.context = grader, .queue = queue};
    if (!take_group(&group))
        return;
    /* A whole program chooses its own device, and would disturb a twin's laps. */
    LIST(Twin) twins = {0};
    while (!grader->recorder && queue_has_waiting(queue) &&
           device_twin(&grader->devices, grader->device, twins.count + 1))
        *LIST_ADD(twins) = (Twin){grader->task, grader->options, queue, NULL};
    FOR_ITEMS (twin, twins) {
        twin->options.twin = twin - twins.items + 1;
        twin->job = parallel_start(run_twin, twin);
    }
    grade_from(&group);
    FOR_ITEMS (twin, twins)
        parallel_finish(twin->job);
    g_free(twins.items);
}

static bool keep_evidence(size_t index, Evidence *evidence, void *array)
{
    ((Evidence **)array)[index] = evidence;
    return true;
}

void grader_run_into(Grader *grader, Submission *const *submissions, size_t count,
                     Evidence **evidence)
{
    grader_run(grader, submissions, count, keep_evidence, evidence);
}

void grader_warm_up(Grader *grader)
{
    if (has_jobs_at_task_sizes(grader))
        benchmark_prepare(grader, NULL);
    worker_pool_acquire_ahead(grader->pool);
}

Grader *grader_new(const Task *task, const GradeOptions *options, GError **error)
{
    return context_new(task, options, error);
}

void grader_free(Grader *grader)
{
    benchmark_free_all(grader);
    context_free(grader);
}
