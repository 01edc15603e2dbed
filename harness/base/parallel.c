#include "base/parallel.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/error.h"
#include "base/list.h"

typedef struct {
    atomic_size_t next;
    size_t count;
    void (*job)(size_t index, void *context);
    void *context;
} Jobs;

typedef struct {
    bool (*job)(size_t index, void *context, GError **error);
    void *context;
    GError *error;
} Tries;

struct ParallelJob {
    void *(*function)(void *data);
    void *data;
    GThread *thread; /* NULL if none could be started. */
};

int parallel_cores(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return g_get_num_processors();
    return CPU_COUNT(&allowed);
}

ParallelJob *parallel_start(void *(*function)(void *data), void *data)
{
    ParallelJob *job = g_new(ParallelJob, 1);
    *job = (ParallelJob){function, data, g_thread_try_new("job", function, data, NULL)};
    return job;
}

void *parallel_finish(ParallelJob *job)
{
    void *result = job->thread ? g_thread_join(job->thread) : job->function(job->data);
    g_free(job);
    return result;
}

static void *take_jobs(void *data)
{
    Jobs *jobs = data;
    for (size_t index; (index = jobs->next++) < jobs->count;)
        jobs->job(index, jobs->context);
    return NULL;
}

void parallel_for(size_t count, int threads, void (*job)(size_t index, void *context),
                  void *context)
{
    Jobs jobs = {.count = count, .job = job, .context = context};
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (size_t i = 1; i < MIN(count, (size_t)threads); i++)
        g_ptr_array_add(others, parallel_start(take_jobs, &jobs));
    take_jobs(&jobs);
    FOR_EACH (ParallelJob, other, others)
        parallel_finish(other);
}

static void try_job(size_t index, void *context)
{
    Tries *tries = context;
    GError *error = NULL;
    if (!tries->job(index, tries->context, &error) &&
        !g_atomic_pointer_compare_and_exchange(&tries->error, NULL, error))
        g_error_free(error);
}

bool parallel_try(size_t count, bool (*job)(size_t index, void *context, GError **error),
                  void *context, GError **error)
{
    Tries tries = {job, context, NULL};
    parallel_for(count, parallel_cores(), try_job, &tries);
    return error_pass(error, &tries.error);
}
