#include "judge/host_take.h"

#include <signal.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "judge/host_figures.h"
#include "judge/host_output.h"

enum {
    COMMAND_NOT_FOUND = 127,
    SHELL_SIGNAL_BASE = 128,
    KEPT_LOG_BYTES = 256 << 10,
    MAX_REPLAYED_PASSES = 32,
};

static HostRun run_of(const Take *take)
{
    const HostOutcome *outcome = &take->outcome;
    return (HostRun){outcome->recording, outcome->places, outcome->output,
                     host_outcome_succeeded(outcome)};
}

static cJSON *add_finding(Take *take, const char *rule, const RecordedCall *call)
{
    const HostRun run = run_of(take);
    return host_finding_add(json_get(take->host, "findings"), rule, &run, call);
}

void take_doubt(Take *take, const char *reason, const RecordedCall *call, const char *detail)
{
    cJSON *doubt = add_finding(take, reason, call);
    json_set(take->host, "doubt",
             cJSON_DetachItemViaPointer(json_get(take->host, "findings"), doubt));
    json_set_string(doubt, "detail", detail);
}

bool take_is_open(const Take *take)
{
    return !take->fault && !json_get(take->host, "stop") && !json_get(take->host, "doubt");
}

static void describe_end(cJSON *note, const HostOutcome *outcome)
{
    static const char *const kinds[] = {
        [JOB_EXITED] = "failed",  [JOB_CRASHED] = "signal",      [JOB_NOT_FOUND] = "failed",
        [JOB_OVER_TIME] = "time", [JOB_OVER_TASKS] = "tasks",    [JOB_OVER_MEMORY] = "memory",
        [JOB_OVER_DISK] = "disk", [JOB_OVER_FILE_SIZE] = "file", [JOB_OVER_OUTPUT] = "output",
    };
    json_set_string(note, "kind",
                    host_outcome_succeeded(outcome) ? "no-launch" : kinds[outcome->end.ending]);
    json_set_number(note, "detail", outcome->end.detail);
    /* A compiler says what matters first, and a program last. */
    g_autofree char *output = outcome->recording ? g_strdup(host_output_last_words(outcome->output))
                                                 : text_shorten(outcome->output, KEPT_LOG_BYTES);
    json_set_string(note, "output", output);
}

static void stop(Take *take, const char *stage)
{
    cJSON *note = json_set(take->host, "stop", cJSON_CreateObject());
    json_set_string(note, "stage", stage);
    describe_end(note, &take->outcome);
}

/* A tool that the sandbox has refused something may crash without a word. */
static bool has_crashed(const JobEnd *end)
{
    const long signal = end->detail - SHELL_SIGNAL_BASE;
    return end->ending == JOB_CRASHED ||
           (end->ending == JOB_EXITED && (signal == SIGSEGV || signal == SIGABRT));
}

static bool has_own_compile_error(const Take *take, const HostBench *bench, const GPtrArray *files)
{
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < files->len; i++) {
        const SourceFile *file = files->pdata[i];
        if (!host_settings_is_library(bench->settings, file->path))
            g_hash_table_add(own, file->path);
    }
    return take->outcome.end.ending == JOB_EXITED &&
           host_output_has_compile_error(take->outcome.output, own);
}

static void explain_failed_build(Take *take)
{
    const HostOutcome *outcome = &take->outcome;
    const char *words = host_output_last_words(outcome->output);
    const bool has_exited = outcome->end.ending == JOB_EXITED;
    if (outcome->end.ending == JOB_NOT_FOUND ||
        (has_exited && (outcome->end.detail == COMMAND_NOT_FOUND ||
                        strstr(outcome->output, "No space left on device"))))
        error_set(&take->fault, ERROR_MACHINE, "the task's build command cannot run here: %s",
                  words);
    else if (has_crashed(&outcome->end) ||
             (has_exited && !take->has_own_error && host_output_lacks_tool(outcome->output)))
        take_doubt(take, "machine-lacks", NULL, words);
    else
        stop(take, "build");
}

/* Our short cuts, or the lack of a GPU, may be what stopped the program. */
static bool deserves_plain_run(const HostOutcome *outcome)
{
    const JobEnding ending = outcome->end.ending;
    /* A probe doubles the memory, and the first is made before any call is recorded. */
    if (ending == JOB_OVER_TIME || ending == JOB_OVER_MEMORY)
        return ending == JOB_OVER_MEMORY || outcome->recording->calls->len > 0;
    return (ending == JOB_EXITED || ending == JOB_CRASHED) &&
           (!host_outcome_succeeded(outcome) || !recording_find(outcome->recording, RECORD_LAUNCH));
}

static const RecordedCall *first_failure(const Recording *recording)
{
    for (guint i = 0; i < recording->calls->len; i++) {
        const RecordedCall *call = recording_call(recording, i);
        if (call->record.status != 0 && call->record.kind != RECORD_CREATE_CONTEXT_FROM_TYPE)
            return call;
    }
    return NULL;
}

/* Codes that say this device has too little of something: another might have run the program. */
static bool blames_device(const RecordedCall *failure)
{
    enum {
        DEVICE_NOT_AVAILABLE = -2,
        OUT_OF_HOST_MEMORY = -6,
        INVALID_BUFFER_SIZE = -61
    };
    const int status = failure ? failure->record.status : 0;
    return (status <= DEVICE_NOT_AVAILABLE && status >= OUT_OF_HOST_MEMORY) ||
           (status == INVALID_BUFFER_SIZE && failure->record.transfer.bytes > 0);
}

/* Returns whether the run left something to replay. */
static bool explain_run(Take *take, const HostSettings *settings)
{
    const HostOutcome *outcome = &take->outcome;
    const RecordedCall *failure = first_failure(outcome->recording);
    const bool launched = recording_find(outcome->recording, RECORD_LAUNCH);
    const bool succeeded = host_outcome_succeeded(outcome);
    take->has_own_error = failure;
    take->blames_file = !failure && host_output_blames_file(outcome->output);
    if (outcome->end.ending > JOB_NOT_FOUND) {
        stop(take, "run");
        return false;
    }
    if (outcome->end.ending == JOB_NOT_FOUND) {
        take_doubt(take, "no-program", NULL, NULL);
    } else if (failure && failure->record.kind == RECORD_BUILD && failure->object &&
               !(launched && succeeded)) {
        take->failed_build = failure;
    } else if (blames_device(failure)) {
        take_doubt(take, "device-too-small", failure, NULL);
    } else if (take->blames_file &&
               (!launched || (!succeeded && json_get(settings->penalties, "program-failed")))) {
        take_doubt(take, "file-trouble", NULL, host_output_last_words(outcome->output));
    } else if (launched || !outcome->recording->is_complete ||
               recording_find(outcome->recording, RECORD_OTHER)) {
        if (!succeeded)
            describe_end(add_finding(take, "program-failed", NULL), outcome);
        return true;
    } else if (succeeded || failure || outcome->end.ending == JOB_CRASHED) {
        stop(take, "run");
    } else {
        take_doubt(take, "gave-up", NULL, host_output_last_words(outcome->output));
    }
    return false;
}

static void doubt_obstacle(Take *take, const Obstacle *obstacle)
{
    static const char *const reasons[] = {
        [OBSTACLE_INCOMPLETE] = "incomplete", [OBSTACLE_UNDESCRIBED] = "undescribed",
        [OBSTACLE_TOO_LONG] = "too-long",     [OBSTACLE_NO_READ] = "no-read",
        [OBSTACLE_BUFFERS] = "buffers",       [OBSTACLE_DATA_DEPENDENT] = "data-dependent",
    };
    const RecordedCall *call = obstacle->call;
    g_autofree char *name =
        call && call->record.kind == RECORD_OTHER ? text_shorten(call->text ?: "", 64) : NULL;
    take_doubt(take, reasons[obstacle->kind], call, name);
}

static bool same_sources(const Pass *a, const Pass *b)
{
    g_autoptr(GPtrArray) ours = pass_sources(a);
    g_autoptr(GPtrArray) theirs = pass_sources(b);
    bool same = ours->len == theirs->len;
    for (guint i = 0; same && i < ours->len; i++)
        same = g_str_equal(ours->pdata[i], theirs->pdata[i]);
    return same;
}

/* Laps that use new buffers are still one pass. */
static bool is_repeat(const Take *take, const Pass *pass, const GArray *readings)
{
    for (guint i = 0; i < take->readings->len; i++)
        if (g_bytes_equal(g_array_index((GArray *)take->readings->pdata[i], Reading, 0).plan,
                          g_array_index(readings, Reading, 0).plan) &&
            same_sources(take->passes->passes->pdata[i], pass))
            return true;
    return false;
}

static void read_passes(Take *take, const Lab *lab)
{
    take->passes = passes_find(take->outcome.recording);
    GPtrArray *passes = take->passes->passes;
    Obstacle obstacle = take->passes->obstacle;
    const clg_shape *model = &lab_problem(lab, lab_benchmark_index(lab))->shape;
    while (!obstacle.kind && take->readings->len < passes->len) {
        const Pass *pass = passes->pdata[take->readings->len];
        g_autoptr(GArray) readings = replay_readings(pass, lab->reference->task, model, &obstacle);
        if (!obstacle.kind && is_repeat(take, pass, readings))
            g_ptr_array_remove_index(passes, take->readings->len);
        else if (take->readings->len == MAX_REPLAYED_PASSES)
            obstacle = (Obstacle){OBSTACLE_TOO_LONG, pass->first_launch};
        else
            g_ptr_array_add(take->readings, g_steal_pointer(&readings));
    }
    if (obstacle.kind) {
        g_ptr_array_set_size(take->readings, 0);
        doubt_obstacle(take, &obstacle);
    }
}

static const clg_shape *likely_shape(const Take *take, guint pass)
{
    return &g_array_index((GArray *)take->readings->pdata[pass], Reading, 0).shape;
}

static void review_size(Take *take, const Lab *lab)
{
    guint largest = 0;
    for (guint i = 1; i < take->readings->len; i++)
        if (replay_size(lab->reference->task, likely_shape(take, i)) >
            replay_size(lab->reference->task, likely_shape(take, largest)))
            largest = i;
    const double size = replay_size(lab->reference->task, likely_shape(take, largest));
    if (size >= lab->task->host->min_size)
        return;
    const Pass *pass = take->passes->passes->pdata[largest];
    cJSON *finding = add_finding(take, "small-problem", pass->first_launch);
    json_set_number(finding, "size", size);
    json_set_number(finding, "wanted", lab->task->host->min_size);
}

/* Fails when the passes differ in size, since a printed figure could then be about any of them. */
static bool measure_work(const Take *take, const Lab *lab, HostWork *work)
{
    const clg_task *task = lab->reference->task;
    const clg_shape *shape = likely_shape(take, 0);
    for (guint i = 1; i < take->readings->len; i++)
        if (memcmp(likely_shape(take, i), shape, sizeof *shape) != 0)
            return false;
    *work = (HostWork){.flops = task->work(shape).flops, .bytes = task->work(shape).bytes};
    for (int i = 0; i < lab->reference->buffer_count; i++)
        if (task->buffers[i].role == CLG_OUTPUT)
            work->output_bytes += task->length(shape, i) * sizeof(uint32_t);
    const Recording *recording = take->outcome.recording;
    for (guint i = 0; i < recording->calls->len; i++) {
        work->launches += recording_call(recording, i)->record.kind == RECORD_LAUNCH;
        work->reads += recording_call(recording, i)->record.kind == RECORD_READ;
    }
    return true;
}

static void review_figures(Take *take, const Lab *lab, HostProject *project, HostMode mode)
{
    const cJSON *figures = lab->task->host->figures;
    g_autoptr(cJSON) found = cJSON_CreateArray();
    g_auto(HostOutcome) second = {0};
    HostWork work;
    if (!measure_work(take, lab, &work))
        return;
    const bool runs_again =
        host_figures_review(figures, &work, take->outcome.output, NULL, found) &&
        host_project_run(project, MAX(mode, HOST_PLAINLY), &second, NULL);
    host_figures_review(figures, &work, take->outcome.output, runs_again ? second.output : NULL,
                        json_get(take->host, "findings"));
}

/* The bytes of OpenCL source that it found. */
static size_t source_bytes(const Recording *recording)
{
    size_t bytes = 0;
    for (guint i = 0; i < recording->calls->len; i++) {
        const RecordedCall *call = recording_call(recording, i);
        if (call->record.kind == RECORD_CREATE_PROGRAM && call->text)
            bytes += strlen(call->text);
    }
    return bytes;
}

static bool ended_before_launch(const HostOutcome *outcome)
{
    return outcome->end.ending <= JOB_CRASHED && !recording_find(outcome->recording, RECORD_LAUNCH);
}

/* Editors start a program in its build folder, so it may look for "../src". It is tried in each
 * folder above it in turn, and stays where it gets further. */
static bool run_program(Take *take, HostProject *project, const char *program, HostMode mode)
{
    HostOutcome *outcome = &take->outcome;
    if (!host_project_run(project, mode, outcome, &take->fault))
        return false;
    g_autofree char *folder = g_canonicalize_filename(program, "/");
    for (char *slash; ended_before_launch(outcome) && (slash = strrchr(folder, '/')) > folder;) {
        *slash = '\0';
        g_auto(HostOutcome) there = {0};
        host_project_start_in(project, folder);
        if (!host_project_run(project, mode, &there, &take->fault))
            return false;
        if (recording_find(there.recording, RECORD_LAUNCH) ||
            source_bytes(there.recording) > source_bytes(outcome->recording)) {
            const HostOutcome worse = *outcome;
            *outcome = there;
            there = worse;
        }
    }
    return true;
}

/* NULL when it did not get as far as a recording. */
static HostProject *build_and_run(Take *take, const HostBench *bench, const GPtrArray *files,
                                  HostMode mode)
{
    g_autoptr(HostProject) project =
        host_project_build(bench, files, mode != HOST_QUICKLY, &take->outcome, &take->fault);
    if (project && !host_outcome_succeeded(&take->outcome)) {
        take->has_own_error = has_own_compile_error(take, bench, files);
        explain_failed_build(take);
    }
    const char *program = bench->settings->run->child->valuestring;
    return take_is_open(take) && run_program(take, project, program, mode)
               ? g_steal_pointer(&project)
               : NULL;
}

Take *take_record(const Lab *lab, const HostBench *bench, const Submission *submission,
                  const GPtrArray *files)
{
    Take *take = g_new(Take, 1);
    *take = (Take){.submission = submission,
                   .host = cJSON_CreateObject(),
                   .readings = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    cJSON *findings = json_set(take->host, "findings", cJSON_CreateArray());
    HostOutcome *outcome = &take->outcome;
    HostMode mode = HOST_QUICKLY;
    g_autoptr(HostProject) project = build_and_run(take, bench, files, mode);
    if (project && deserves_plain_run(outcome)) {
        mode = outcome->recording->objects->len ? HOST_PLAINLY : HOST_PLAINLY_AS_GPU;
        host_project_free(project);
        project = build_and_run(take, bench, files, mode);
    }
    if (!project ||
        (outcome->recording->calls->len == 0 && !host_bench_can_record(bench, &take->fault)))
        return take;

    const HostRun run = run_of(take);
    host_calls_review(&run, findings);
    if (explain_run(take, bench->settings))
        read_passes(take, lab);
    if (take->readings->len) {
        review_size(take, lab);
        review_figures(take, lab, project, mode);
    }
    return take;
}

void take_free(Take *take)
{
    g_ptr_array_unref(take->readings);
    passes_free(take->passes);
    host_outcome_clear(&take->outcome);
    g_clear_error(&take->fault);
    cJSON_Delete(take->host);
    g_free(take);
}
