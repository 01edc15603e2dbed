#include "record/host_blame.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/shortage.h"
#include "record/host_build.h"
#include "record/host_output.h"
#include "sandbox/landlock.h"
#include "sandbox/process.h"
#include "task/starter.h"

enum {
    /* Four compilers with their tools, or a driver with a thread for each core. */
    TASKS = 64,
    TASKS_PER_CORE = 2,
};

struct HostBlame {
    const HostSetup *setup;
    GPtrArray *files;
    HostProject *project; /* NULL until the starter has been built. */
    HostOutcome build, run;
    HostOutcome whole_build; /* From nothing; its output is NULL until that has been tried. */
};

HostBlame *host_blame_new(const HostSetup *setup, GPtrArray *starter)
{
    HostBlame *blame = g_new(HostBlame, 1);
    *blame = (HostBlame){.setup = setup, .files = starter};
    return blame;
}

static bool build_starter(HostBlame *blame, GError **error)
{
    if (!blame->project)
        blame->project =
            host_project_build(blame->setup, blame->files, NULL, false, &blame->build, error);
    return blame->project;
}

static bool build_whole_starter(HostBlame *blame, GError **error)
{
    if (blame->whole_build.output)
        return true;
    g_autoptr(HostProject) project =
        host_build_from_nothing(blame->setup, blame->files, &blame->whole_build, error);
    return project;
}

static bool passed_a_limit(const HostOutcome *outcome)
{
    return outcome->end.ending > COMMAND_NOT_FOUND;
}

static bool end_alike(const HostOutcome *a, const HostOutcome *b)
{
    return a->end.ending == b->end.ending && a->end.detail == b->end.detail;
}

static void note_starter_fails(RecordedRun *recorded, const HostOutcome *starter)
{
    recorded_run_needs_review(recorded, REVIEW_STARTER_FAILS, NULL, host_outcome_cause(starter));
}

static void prove_build(HostBlame *blame, RecordedRun *recorded)
{
    const HostOutcome *own = &recorded->outcome, *starter = &blame->build;
    if (!blame->files) {
        if (!recorded->has_own_error && !passed_a_limit(own))
            recorded_run_needs_review(recorded, REVIEW_NO_STARTER, NULL, host_outcome_cause(own));
        return;
    }
    /* The project may have had to build the libraries too, so the starter gets no head start. */
    if (passed_a_limit(own))
        starter = &blame->whole_build;
    if (!(passed_a_limit(own) ? build_whole_starter : build_starter)(blame, &recorded->fault) ||
        host_outcome_succeeded(starter))
        return;
    /* The command did get as far as the student's lines, so only its options can be at fault. */
    const bool excuses = recorded->has_own_error
                             ? host_output_has_compile_error(starter->output, NULL)
                         : passed_a_limit(own) ? end_alike(own, starter)
                                               : true;
    if (excuses)
        note_starter_fails(recorded, starter);
}

static void prove_run(HostBlame *blame, RecordedRun *recorded)
{
    const HostOutcome *own = &recorded->outcome;
    /* The recording shows any other mistake: a call that failed, or no launch at all. */
    if (!passed_a_limit(own) && (own->end.ending != COMMAND_CRASHED || recorded->has_own_error))
        return;
    if (blame->files && !build_starter(blame, &recorded->fault))
        return;
    if (!blame->files || !host_outcome_succeeded(&blame->build)) {
        if (!passed_a_limit(own))
            recorded_run_needs_review(recorded, REVIEW_NO_STARTER, NULL, host_outcome_cause(own));
        return;
    }
    if ((blame->run.recording ||
         host_project_run(blame->project, HOST_PLAINLY_AS_GPU, &blame->run, &recorded->fault)) &&
        end_alike(own, &blame->run))
        note_starter_fails(recorded, &blame->run);
}

static bool was_refused_a_move(const HostBlame *blame, const RecordedRun *recorded)
{
    const char *output = recorded->outcome.output;
    return output && strstr(output, "cross-device link") && !blame->setup->no_sandbox &&
           landlock_version() == 1;
}

bool host_blame_needs_repeat(const RecordedRun *recorded)
{
    return recorded->evidence.stop && !recorded->has_own_error &&
           !host_outcome_succeeded(&recorded->outcome) && !passed_a_limit(&recorded->outcome);
}

void host_blame_prove(HostBlame *blame, const Task *task, RecordedRun *recorded)
{
    const HostStop stop = recorded->evidence.stop;
    const bool stopped_build = stop == HOST_STOPPED_IN_BUILD;
    if (recorded->fault ||
        (host_outcome_succeeded(&recorded->outcome) && recorded_run_is_open(recorded)))
        return;
    if (was_refused_a_move(blame, recorded)) {
        error_set(&recorded->fault, ERROR_MACHINE,
                  "before Linux 5.19 the sandbox lets nothing be renamed into another folder, "
                  "which this project does. Grade it on a newer system");
        return;
    }
    const Needs needs = {task->host->memory_bytes, COMMAND_MAX_DISK_BYTES, PROCESS_MAX_FILE_BYTES,
                         TASKS + TASKS_PER_CORE * parallel_cores()};
    if (!(stopped_build && recorded->has_own_error) && !shortage_check(&needs, &recorded->fault))
        return;
    const Submission *submission = recorded->submission;
    if (stopped_build)
        prove_build(blame, recorded);
    else if (stop && !(submission->units->len && starter_is_untouched(task, submission)))
        prove_run(blame, recorded);
    if (recorded->evidence.review_reason)
        recorded->evidence.stop = HOST_NOT_STOPPED;
}

void host_blame_free(HostBlame *blame)
{
    g_clear_pointer(&blame->project, host_project_free);
    g_clear_pointer(&blame->files, g_ptr_array_unref);
    host_outcome_clear(&blame->build);
    host_outcome_clear(&blame->whole_build);
    host_outcome_clear(&blame->run);
    g_free(blame);
}
