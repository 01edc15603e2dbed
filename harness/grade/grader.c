#include "grade/grader.h"

#include "base/parallel.h"
#include "grade/compare_versions.h"
#include "grade/host.h"
#include "grade/pipeline.h"

struct Grader {
    Pipeline pipeline;
    GradeOptions options;
    Host *host; /* NULL unless the task takes whole programs. */
};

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
    g_auto(Pipeline) pipeline = {context_new(twin->task, &twin->options, NULL), NULL};
    QueueEntry *entries[PIPELINE_MAX_GROUP];
    if (pipeline.context && (pipeline.benchmark = benchmark_new(pipeline.context, NULL)))
        pipeline_finish(&pipeline, twin->queue, entries,
                        pipeline_take(&pipeline, twin->queue, entries));
    return NULL;
}

void grader_kernels(Grader *grader, Submission *const *submissions, size_t count,
                    GradeCallback callback, void *user_data)
{
    const Context *context = grader->pipeline.context;
    g_autoptr(Queue) queue = queue_new(submissions, count, callback, user_data);
    QueueEntry *entries[PIPELINE_MAX_GROUP];
    const size_t taken = pipeline_take(&grader->pipeline, queue, entries);

    int twin_count = 0;
    while (queue_has_waiting(queue) &&
           device_twin(worker_pool_devices(context->pool), context->device, twin_count + 1))
        twin_count++;
    g_autofree Twin *twins = g_new(Twin, twin_count);
    for (int i = 0; i < twin_count; i++) {
        twins[i] = (Twin){context->task, grader->options, queue, NULL};
        twins[i].options.twin = i + 1;
        twins[i].job = parallel_start(run_twin, &twins[i]);
    }
    pipeline_finish(&grader->pipeline, queue, entries, taken);
    for (int i = 0; i < twin_count; i++)
        parallel_finish(twins[i].job);
}

void grader_run(Grader *grader, Submission *const *submissions, size_t count,
                GradeCallback callback, void *user_data)
{
    if (grader->host)
        host_grade_all(grader->host, submissions, count, callback, user_data);
    else
        grader_kernels(grader, submissions, count, callback, user_data);
}

static bool keep_evidence(size_t index G_GNUC_UNUSED, cJSON *evidence, void *user_data)
{
    *(cJSON **)user_data = evidence;
    return true;
}

cJSON *grader_run_one(Grader *grader, Submission *submission)
{
    cJSON *evidence = NULL;
    grader_run(grader, &submission, 1, keep_evidence, &evidence);
    return evidence;
}

cJSON *grader_compare(Grader *grader, const Submission *old, const Submission *new)
{
    Pipeline *pipeline = &grader->pipeline;
    g_autoptr(Grading) before = grading_new(pipeline->context, old);
    g_autoptr(Grading) after = grading_new(pipeline->context, new);
    Grading *with_code[2];
    size_t count = 0;
    if (queue_has_code(pipeline->context->task, old))
        with_code[count++] = before;
    if (queue_has_code(pipeline->context->task, new))
        with_code[count++] = after;
    pipeline_examine(pipeline, with_code, count);
    pipeline_measure(pipeline, before);
    pipeline_measure(pipeline, after);
    g_autoptr(Benchmark) benchmark = g_steal_pointer(&pipeline->benchmark);
    return compare_versions(benchmark, before, after);
}

void grader_set_preview(Grader *grader, void (*preview)(const cJSON *evidence, void *user_data),
                        void *user_data)
{
    grader->pipeline.context->preview = preview;
    grader->pipeline.context->preview_data = user_data;
}

void grader_warm_up(Grader *grader)
{
    Pipeline *pipeline = &grader->pipeline;
    if (!pipeline->benchmark && !grader->host)
        pipeline->benchmark = benchmark_new(pipeline->context, NULL);
    worker_pool_acquire_ahead(pipeline->context->pool);
}

Grader *grader_new(const Task *task, const GradeOptions *options, GError **error)
{
    g_autoptr(Grader) grader = g_new0(Grader, 1);
    grader->options = *options;
    Context *context = grader->pipeline.context = context_new(task, options, error);
    if (!context || (task->host && !(grader->host = host_new(grader, context, options, error))))
        return NULL;
    return g_steal_pointer(&grader);
}

void grader_free(Grader *grader)
{
    g_clear_pointer(&grader->host, host_free);
    pipeline_clear(&grader->pipeline);
    g_free(grader);
}
