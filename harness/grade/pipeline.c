#include "grade/pipeline.h"

#include "base/parallel.h"
#include "grade/blame.h"
#include "grade/build.h"
#include "grade/estimating.h"
#include "grade/planning.h"
#include "grade/runner.h"
#include "grade/second_opinion.h"
#include "grade/simulation.h"

typedef struct {
    Pipeline *pipeline;
    Grading *const *gradings;
    size_t count;
    GError *error; /* Why there is no benchmark. */
} Group;

static void *build_beside(void *grading)
{
    return build_for_device(grading);
}

/* Gives what the device said if it cannot build the code. */
static char *simulate_and_build(Grading *grading, bool *goes_on)
{
    ParallelJob *building = parallel_start(build_beside, grading);
    *goes_on = simulation_run(grading) && estimating_run(grading);
    g_clear_pointer(&grading->planner, process_free);
    g_clear_pointer(&grading->simulator, process_free);
    return build_accept(grading, parallel_finish(building));
}

void pipeline_examine_one(Grading *grading)
{
    bool goes_on = planning_run(grading);
    if (goes_on && !grading->only_compiles)
        runner_open_ahead(grading);
    goes_on = goes_on && build_compile(grading) && !grading->only_compiles;
    g_autofree char *refusal = goes_on ? simulate_and_build(grading, &goes_on) : NULL;
    if (goes_on && refusal) {
        second_opinion_without_device(grading, refusal);
    } else if (goes_on && grading->binaries->len) {
        if (runner_start(grading))
            runner_check_cases(grading);
        second_opinion_seek(grading);
    }
    if (!grading_is_sound(grading))
        grading_dismiss_workers(grading);
}

/* The first job gets ready what the others will need after their builds. */
static void group_job(size_t index, void *user_data)
{
    Group *group = user_data;
    Pipeline *pipeline = group->pipeline;
    if (index > 0) {
        pipeline_examine_one(group->gradings[index - 1]);
    } else if (!pipeline->benchmark) {
        worker_pool_prepare(pipeline->context->pool, ROLE_SIMULATOR);
        pipeline->benchmark = benchmark_new(pipeline->context, &group->error);
    }
}

void pipeline_examine(Pipeline *pipeline, Grading *const *gradings, size_t count)
{
    Group group = {pipeline, gradings, count, NULL};
    if (count > 2)
        worker_pool_expect_many(pipeline->context->pool);
    parallel_for(count + 1, parallel_cores(), group_job, &group);
    for (size_t i = 0; group.error && i < count; i++)
        json_set_string(gradings[i]->evidence, "fault", group.error->message);
    g_clear_error(&group.error);
}

void pipeline_measure(Pipeline *pipeline, Grading *grading)
{
    if (!grading_is_sound(grading))
        return;
    g_autoptr(GError) error = NULL;
    if (pipeline->benchmark || (pipeline->benchmark = benchmark_new(pipeline->context, &error)))
        benchmark_measure(pipeline->benchmark, grading);
    else
        json_set_string(grading->evidence, "fault", error->message);
    second_opinion_seek(grading);
    /* The fault may have been the benchmark's own. */
    if (json_get(grading->evidence, "fault"))
        g_clear_pointer(&pipeline->benchmark, benchmark_free);
}

static cJSON *examine_again(Pipeline *pipeline, const void *submission)
{
    g_autoptr(Grading) grading = grading_new(pipeline->context, submission);
    pipeline_examine_one(grading);
    pipeline_measure(pipeline, grading);
    return g_steal_pointer(&grading->evidence);
}

/* Failures are proved last, when the other gradings' workers have gone. */
static void settle(Pipeline *pipeline, Queue *queue, QueueEntry **entries, Grading **gradings,
                   size_t count)
{
    cJSON *unproved[PIPELINE_MAX_GROUP] = {0};
    for (size_t i = 0; i < count; i++) {
        g_autoptr(Grading) grading = gradings[i];
        if (queue_is_stopped(queue))
            continue;
        pipeline_measure(pipeline, grading);
        if (blame_needs_proof(grading->evidence))
            unproved[i] = g_steal_pointer(&grading->evidence);
        else
            queue_settle(queue, entries[i], g_steal_pointer(&grading->evidence));
    }
    Inquiry inquiry = {.pipeline = pipeline, .examine_again = examine_again};
    for (size_t i = 0; i < count; i++) {
        if (unproved[i] && !queue_is_stopped(queue))
            queue_settle(queue, entries[i],
                         blame_prove(&inquiry, entries[i]->submission, unproved[i]));
        else
            cJSON_Delete(unproved[i]);
    }
}

size_t pipeline_take(Pipeline *pipeline, Queue *queue, QueueEntry *entries[PIPELINE_MAX_GROUP])
{
    return queue_take(queue, pipeline->context, entries,
                      MIN(PIPELINE_MAX_GROUP, 8 * parallel_cores()));
}

void pipeline_finish(Pipeline *pipeline, Queue *queue, QueueEntry *entries[PIPELINE_MAX_GROUP],
                     size_t count)
{
    for (; count; count = pipeline_take(pipeline, queue, entries)) {
        Grading *gradings[PIPELINE_MAX_GROUP] = {0};
        for (size_t i = 0; i < count; i++)
            gradings[i] = grading_new(pipeline->context, entries[i]->submission);
        pipeline_examine(pipeline, gradings, count);
        bool needs_workers = false;
        for (size_t i = 0; i < count; i++)
            needs_workers |= blame_needs_proof(gradings[i]->evidence);
        if (!needs_workers)
            worker_pool_rest(pipeline->context->pool);
        settle(pipeline, queue, entries, gradings, count);
    }
}

void pipeline_clear(Pipeline *pipeline)
{
    g_clear_pointer(&pipeline->benchmark, benchmark_free);
    g_clear_pointer(&pipeline->context, context_free);
}
