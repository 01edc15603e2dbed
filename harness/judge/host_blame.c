#include "judge/host_blame.h"

#include "base/parallel.h"
#include "base/shortage.h"
#include "judge/host_output.h"
#include "task/starter.h"

enum {
    /* Four compilers with their tools, or a driver with a thread for each core. */
    TASKS = 64,
    TASKS_PER_CORE = 2,
};

struct HostBlame {
    const HostBench *bench;
    GPtrArray *files;
    HostProject *project; /* NULL until the starter has been built. */
    HostOutcome build, run;
};

HostBlame *host_blame_new(const HostBench *bench, GPtrArray *starter)
{
    HostBlame *blame = g_new(HostBlame, 1);
    *blame = (HostBlame){.bench = bench, .files = starter};
    return blame;
}

static bool build_starter(HostBlame *blame, GError **error)
{
    if (!blame->project)
        blame->project =
            host_project_build(blame->bench, blame->files, false, &blame->build, error);
    return blame->project;
}

static bool passed_a_limit(const HostOutcome *outcome)
{
    return outcome->end.ending > JOB_NOT_FOUND;
}

static bool end_alike(const HostOutcome *a, const HostOutcome *b)
{
    return a->end.ending == b->end.ending && a->end.detail == b->end.detail;
}

static void doubt_starter(Take *take, const HostOutcome *starter)
{
    take_doubt(take, "starter-fails", NULL, host_output_last_words(starter->output));
}

static void prove_build(HostBlame *blame, Take *take)
{
    const HostOutcome *own = &take->outcome, *starter = &blame->build;
    if (!blame->files) {
        if (!take->has_own_error && !passed_a_limit(own))
            take_doubt(take, "no-starter", NULL, host_output_last_words(own->output));
        return;
    }
    if (!build_starter(blame, &take->fault) || host_outcome_succeeded(starter))
        return;
    /* The command did get as far as the student's lines, so only its options can be at fault. */
    const bool excuses = take->has_own_error ? host_output_has_compile_error(starter->output, NULL)
                         : passed_a_limit(own) ? end_alike(own, starter)
                                               : true;
    if (excuses)
        doubt_starter(take, starter);
}

static void prove_run(HostBlame *blame, Take *take)
{
    const HostOutcome *own = &take->outcome;
    /* The recording shows any other mistake: a call that failed, or no launch at all. */
    if (!passed_a_limit(own) && (own->end.ending != JOB_CRASHED || take->has_own_error))
        return;
    if (blame->files && !build_starter(blame, &take->fault))
        return;
    if (!blame->files || !host_outcome_succeeded(&blame->build)) {
        if (!passed_a_limit(own))
            take_doubt(take, "no-starter", NULL, host_output_last_words(own->output));
        return;
    }
    if ((blame->run.recording ||
         host_project_run(blame->project, HOST_PLAINLY_AS_GPU, &blame->run, &take->fault)) &&
        end_alike(own, &blame->run))
        doubt_starter(take, &blame->run);
}

bool host_blame_needs_repeat(const Take *take)
{
    return json_get(take->host, "stop") && !take->has_own_error &&
           !host_outcome_succeeded(&take->outcome) && !passed_a_limit(&take->outcome);
}

void host_blame_prove(HostBlame *blame, const Task *task, Take *take)
{
    const cJSON *stop = json_get(take->host, "stop");
    const bool stopped_build = json_string_is(stop, "stage", "build");
    if (take->fault || (host_outcome_succeeded(&take->outcome) && take_is_open(take)))
        return;
    const Needs needs = {task->host->memory_bytes, JOB_MAX_DISK_BYTES, PROCESS_MAX_FILE_BYTES,
                         TASKS + TASKS_PER_CORE * parallel_cores()};
    if (!(stopped_build && take->has_own_error) && !shortage_check(&needs, &take->fault))
        return;
    const Submission *submission = take->submission;
    if (stopped_build)
        prove_build(blame, take);
    else if (stop && !(submission->units->len && starter_is_untouched(task, submission)))
        prove_run(blame, take);
    if (json_get(take->host, "doubt"))
        json_set(take->host, "stop", NULL);
}

void host_blame_free(HostBlame *blame)
{
    g_clear_pointer(&blame->project, host_project_free);
    g_clear_pointer(&blame->files, g_ptr_array_unref);
    host_outcome_clear(&blame->build);
    host_outcome_clear(&blame->run);
    g_free(blame);
}
