#include "record/recorded_run.h"

#include <signal.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "record/host_build.h"
#include "record/host_figures.h"
#include "record/host_output.h"
#include "record/rebuild_plan.h"
#include "record/secret_run.h"
#include "record/task_binding.h"
#include "task/dataset.h"

enum {
    SHELL_NOT_FOUND = 127,
    SHELL_SIGNAL_BASE = 128,
    MAX_SECRET_RUNS = 3,
    KEPT_LOG_BYTES = 256 << 10,
};

HostFinding *recorded_run_add_finding(RecordedRun *recorded, Rule rule, const RecordedCall *call)
{
    FOR_ITEMS (known, recorded->evidence.findings)
        if (known->rule == rule)
            return known;
    HostFinding *finding = LIST_ADD(recorded->evidence.findings);
    *finding =
        (HostFinding){.rule = rule, .place = host_call_place(recorded->outcome.places, call)};
    return finding;
}

void recorded_run_needs_review(RecordedRun *recorded, ReviewReason reason, const RecordedCall *call,
                               const char *detail)
{
    HostEvidence *evidence = &recorded->evidence;
    evidence->review_reason = reason;
    evidence->review_place = host_call_place(recorded->outcome.places, call);
    g_free(evidence->review_detail);
    evidence->review_detail = g_strdup(detail);
}

void recorded_run_doubts_call(RecordedRun *recorded, ReviewReason reason, const RecordedCall *call)
{
    g_autofree char *detail = call ? host_call_describe(recorded->outcome.places, call) : NULL;
    recorded_run_needs_review(recorded, reason, call, detail);
}

bool recorded_run_is_open(const RecordedRun *recorded)
{
    return !recorded->fault && !recorded->evidence.stop && !recorded->evidence.review_reason;
}

static void note_failure(RecordedRun *recorded, HostStop stop)
{
    const HostOutcome *outcome = &recorded->outcome;
    recorded->evidence.stop = stop;
    recorded->evidence.ending = outcome->end.ending;
    recorded->evidence.detail = outcome->end.detail;
    /* A compiler says what matters first, and a program last. */
    recorded->evidence.output = outcome->recording
                                    ? g_strdup(host_output_last_words(outcome->output))
                                    : text_shorten(outcome->output, KEPT_LOG_BYTES);
}

/* A tool that the sandbox has refused something may crash without a word. */
static bool has_crashed(const CommandEnd *end)
{
    const long signal = end->detail - SHELL_SIGNAL_BASE;
    return end->ending == COMMAND_CRASHED ||
           (end->ending == COMMAND_EXITED && (signal == SIGSEGV || signal == SIGABRT));
}

static bool has_own_compile_error(const RecordedRun *recorded, const HostSetup *setup,
                                  const GPtrArray *files)
{
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < files->len; i++) {
        const SourceFile *file = files->pdata[i];
        if (!host_settings_is_library(setup->task->host, file->path))
            g_hash_table_add(own, file->path);
    }
    return recorded->outcome.end.ending == COMMAND_EXITED &&
           host_output_has_compile_error(recorded->outcome.output, own);
}

/* A link or submodule that the build's output names, or NULL. */
static const char *find_missed_link(const RecordedRun *recorded)
{
    const char *output = recorded->outcome.output;
    g_autoptr(GBytes) text = g_bytes_new_static(output, strlen(output));
    FOR_EACH (const char, path, recorded->submission->links)
        if (rebuild_mentions(text, path) &&
            text_has_match(output, "No such file|[Cc]annot find|does not contain|not an existing"))
            return path;
    return NULL;
}

static void explain_failed_build(RecordedRun *recorded)
{
    const HostOutcome *outcome = &recorded->outcome;
    const char *words = host_outcome_cause(outcome);
    const bool has_exited = outcome->end.ending == COMMAND_EXITED;
    if (outcome->end.ending == COMMAND_NOT_FOUND ||
        (has_exited && (outcome->end.detail == SHELL_NOT_FOUND ||
                        strstr(outcome->output, "No space left on device"))))
        error_set(&recorded->fault, ERROR_MACHINE, "the task's build command cannot run here: %s",
                  words);
    else if (find_missed_link(recorded))
        recorded_run_needs_review(recorded, REVIEW_LINK, NULL, find_missed_link(recorded));
    else if (has_crashed(&outcome->end) ||
             (has_exited && !recorded->has_own_error && host_output_lacks_tool(outcome->output)))
        recorded_run_needs_review(recorded, REVIEW_MACHINE_LACKS, NULL, words);
    else
        note_failure(recorded, HOST_STOPPED_IN_BUILD);
}

/* Our short cuts, or the lack of a GPU, may be what stopped the program. */
static bool deserves_plain_run(const HostOutcome *outcome)
{
    const CommandEnding ending = outcome->end.ending;
    /* A probe doubles the memory, and the first is made before any call is recorded. */
    if (ending == COMMAND_OVER_TIME || ending == COMMAND_OVER_MEMORY)
        return ending == COMMAND_OVER_MEMORY || outcome->recording->calls->len > 0;
    return (ending == COMMAND_EXITED || ending == COMMAND_CRASHED) &&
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
static bool explain_run(RecordedRun *recorded, const HostSettings *settings)
{
    const HostOutcome *outcome = &recorded->outcome;
    const RecordedCall *failure = first_failure(outcome->recording);
    const bool launched = recording_find(outcome->recording, RECORD_LAUNCH);
    const bool succeeded = host_outcome_succeeded(outcome);
    recorded->has_own_error = failure;
    recorded->blames_file = !failure && host_output_blames_file(outcome->output);
    if (outcome->end.ending > COMMAND_NOT_FOUND) {
        note_failure(recorded, HOST_STOPPED_IN_RUN);
        return false;
    }
    if (outcome->end.ending == COMMAND_NOT_FOUND) {
        recorded_run_needs_review(recorded, REVIEW_NO_PROGRAM, NULL, NULL);
    } else if (failure && failure->record.kind == RECORD_BUILD && failure->object &&
               !(launched && succeeded)) {
        recorded->failed_build = failure;
        return launched;
    } else if (blames_device(failure)) {
        recorded_run_needs_review(recorded, REVIEW_DEVICE_TOO_SMALL, failure, NULL);
    } else if (recorded->blames_file &&
               (!launched ||
                (!succeeded && json_get(settings->penalties, rule_name(RULE_PROGRAM_FAILED))))) {
        recorded_run_needs_review(recorded, REVIEW_FILE_TROUBLE, NULL, host_outcome_cause(outcome));
    } else if (launched || !outcome->recording->is_complete ||
               recording_find(outcome->recording, RECORD_OTHER)) {
        recorded->evidence.may_be_cut_short = !succeeded && recorded->blames_file;
        if (!succeeded) {
            recorded_run_add_finding(recorded, RULE_PROGRAM_FAILED, NULL);
            note_failure(recorded, HOST_NOT_STOPPED);
        }
        return true;
    } else if (succeeded || failure || outcome->end.ending == COMMAND_CRASHED) {
        note_failure(recorded, HOST_STOPPED_IN_RUN);
    } else {
        recorded_run_needs_review(recorded, REVIEW_GAVE_UP, NULL, host_outcome_cause(outcome));
    }
    return false;
}

static bool has_cuda_call(const Recording *recording)
{
    FOR_EACH (const RecordedCall, call, recording->calls)
        if (call->record.cuda_function)
            return true;
    return false;
}

/* A program that leaves OpenCL alone may be an answer in another API. */
static void compare_with_course(RecordedRun *recorded, const HostSetup *setup,
                                const GPtrArray *files)
{
    g_autoptr(GHashTable) starter = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const SourceFile, file, setup->course)
        g_hash_table_insert(starter, file->path, file->bytes);
    const char *other_api = NULL;
    recorded->evidence.is_starter = setup->course;
    FOR_EACH (const SourceFile, file, files) {
        const GBytes *original = g_hash_table_lookup(starter, file->path);
        if (host_settings_is_library(setup->task->host, file->path) ||
            (original && g_bytes_equal(original, file->bytes)))
            continue;
        recorded->evidence.is_starter &= !project_is_source(file->path);
        if (text_has_match(file->path, "\\.(comp|glsl|hlsl|metal|hip)$") ||
            (text_has_match(file->path, CUDA_FILES) && !has_cuda_call(recorded->outcome.recording)))
            other_api = file->path;
    }
    if (other_api && !recording_find(recorded->outcome.recording, RECORD_LAUNCH) &&
        !recorded->has_own_error) {
        recorded->evidence.stop = HOST_NOT_STOPPED;
        recorded_run_needs_review(recorded, REVIEW_OTHER_API, NULL, other_api);
    }
}

static void find_passes(RecordedRun *recorded, const HostSetup *setup, Model *model)
{
    static const ReviewReason reasons[] = {
        [OBSTACLE_INCOMPLETE] = REVIEW_INCOMPLETE, [OBSTACLE_UNDESCRIBED] = REVIEW_UNDESCRIBED,
        [OBSTACLE_TOO_LONG] = REVIEW_TOO_LONG,     [OBSTACLE_NO_READ] = REVIEW_NO_READ,
        [OBSTACLE_BUFFERS] = REVIEW_BUFFERS,
    };
    recorded->commands = commands_read(recorded->outcome.recording);
    if (setup->task->host->model && !model)
        return;
    g_autoptr(OwnInputs) own = own_inputs_new(setup->reference, setup->task->host->max_size);
    TaskBinder binder = {setup->reference, setup->timed_shape, own};
    recorded->passes =
        model ? passes_find(&recorded->commands, setup->reference, model_find_bindings, model)
              : passes_find(&recorded->commands, setup->reference, task_binding_find, &binder);
    const Obstacle obstacle = recorded->passes.obstacle;
    if (obstacle.kind)
        passes_clear(&recorded->passes);
    /* The launches before a failed build need not lead anywhere. */
    if (obstacle.kind && !recorded->failed_build)
        recorded_run_doubts_call(recorded, reasons[obstacle.kind], obstacle.call);
}

static const clg_shape *likely_shape(const Pass *pass)
{
    return &pass->plans.items->shape;
}

static void review_size(RecordedRun *recorded, const HostSetup *setup, const ReducedFiles *reduced)
{
    const Pass *largest = recorded->passes.list.items;
    FOR_ITEMS (pass, recorded->passes.list)
        if (reference_shape_size(setup->reference->task, likely_shape(pass)) >
            reference_shape_size(setup->reference->task, likely_shape(largest)))
            largest = pass;
    const double size = reference_shape_size(setup->reference->task, likely_shape(largest));
    if (size >= setup->task->host->min_size && !reduced->small_path)
        return;
    HostFinding *finding = recorded_run_add_finding(recorded, RULE_SMALL_PROBLEM, largest->launch);
    finding->amounts[0] = reduced->small_path ? reduced->small_value : size;
    finding->amounts[1] = reduced->small_path ? reduced->full_value : setup->task->host->min_size;
    if (reduced->small_path) {
        SET_TEXT(finding->place.path, reduced->small_path);
        finding->place.line = reduced->small_line;
    }
}

/* Fails when the passes differ in size, since a printed figure could then be about any of them. */
static bool measure_work(const RecordedRun *recorded, const HostSetup *setup, HostWork *work)
{
    const clg_task *task = setup->reference->task;
    const clg_shape *shape = likely_shape(recorded->passes.list.items);
    FOR_ITEMS (pass, recorded->passes.list)
        if (memcmp(likely_shape(pass), shape, sizeof *shape) != 0)
            return false;
    *work = (HostWork){.flops = task->work(shape).flops, .bytes = task->work(shape).bytes};
    for (int i = 0; i < setup->reference->buffer_count; i++)
        if (task->buffers[i].role == CLG_OUTPUT)
            work->output_bytes += task->length(shape, i) * sizeof(uint32_t);
    FOR_EACH (const RecordedCall, call, recorded->outcome.recording->calls) {
        work->launches += call->record.kind == RECORD_LAUNCH;
        work->reads += call->record.kind == RECORD_READ;
    }
    return true;
}

static void review_figures(RecordedRun *recorded, const HostSetup *setup, HostProject *project,
                           HostMode mode)
{
    const cJSON *figures = setup->task->host->figures;
    HostFindings found = {0};
    g_auto(HostOutcome) second = {0};
    HostWork work;
    if (!json_first(figures) || !measure_work(recorded, setup, &work))
        return;
    const bool runs_again =
        host_figures_review(figures, &work, recorded->outcome.output, NULL, &found) &&
        host_project_run(project, MAX(mode, HOST_PLAINLY), &second, NULL);
    host_figures_review(figures, &work, recorded->outcome.output, runs_again ? second.output : NULL,
                        &recorded->evidence.findings);
    g_free(found.items);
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
    return outcome->end.ending <= COMMAND_CRASHED &&
           !recording_find(outcome->recording, RECORD_LAUNCH);
}

/* Editors start a program in its build folder, so it may look for "../src". It is tried in each
 * folder above it in turn, and stays where it gets further. */
static bool run_program(RecordedRun *recorded, HostProject *project, const char *program,
                        HostMode mode)
{
    HostOutcome *outcome = &recorded->outcome;
    g_autofree char *best = g_strdup("");
    host_project_start_in(project, best);
    if (!host_project_run(project, mode, outcome, &recorded->fault))
        return false;
    g_autofree char *folder = g_canonicalize_filename(program, "/");
    for (char *slash; ended_before_launch(outcome) && (slash = strrchr(folder, '/')) > folder;) {
        *slash = '\0';
        g_auto(HostOutcome) there = {0};
        host_project_start_in(project, folder);
        if (!host_project_run(project, mode, &there, &recorded->fault))
            return false;
        if (recording_find(there.recording, RECORD_LAUNCH) ||
            source_bytes(there.recording) > source_bytes(outcome->recording)) {
            const HostOutcome worse = *outcome;
            *outcome = there;
            there = worse;
            g_free(best);
            best = g_strdup(folder);
        }
    }
    host_project_start_in(project, best);
    return true;
}

static HostProject *build(RecordedRun *recorded, const HostSetup *setup, const GPtrArray *files,
                          bool from_nothing)
{
    g_autoptr(HostProject) project =
        host_project_build(setup, files, recorded->submission->sha256, from_nothing,
                           &recorded->outcome, &recorded->fault);
    if (project && !host_outcome_succeeded(&recorded->outcome)) {
        recorded->has_own_error = has_own_compile_error(recorded, setup, files);
        explain_failed_build(recorded);
    }
    return recorded_run_is_open(recorded) ? g_steal_pointer(&project) : NULL;
}

/* The line that names what the virtual GPU lacks, if the program ended for that. */
static const char *lacked_feature(const HostOutcome *outcome)
{
    return outcome->end.ending == COMMAND_EXITED && outcome->end.detail == RECORD_UNSUPPORTED_STATUS
               ? g_strrstr(outcome->output, RECORD_UNSUPPORTED_LINE)
               : NULL;
}

static bool is_beyond_virtual_gpu(const HostOutcome *outcome)
{
    return outcome->end.ending == COMMAND_OVER_TIME || lacked_feature(outcome);
}

/* CUDA has no other device to fall back on. Students also hand their work in with the program set
 * to OpenCL, so that the course's own checks pass on a machine with no GPU. */
static bool find_cuda_obstacle(RecordedRun *recorded, const HostSetup *setup,
                               const GPtrArray *files)
{
    const HostOutcome *outcome = &recorded->outcome;
    const HostSettings *settings = setup->task->host;
    const char *lacked = lacked_feature(outcome);
    const char *unused =
        setup->course && !has_cuda_call(outcome->recording) &&
                recording_find(outcome->recording, RECORD_CREATE_CONTEXT) &&
                !host_build_find_changed(settings, setup->course, files, OPENCL_FILES)
            ? host_build_find_changed(settings, setup->course, files, CUDA_FILES)
            : NULL;
    if (recorded->is_cuda && lacked)
        recorded_run_needs_review(recorded, REVIEW_CUDA_UNSUPPORTED, NULL,
                                  lacked + strlen(RECORD_UNSUPPORTED_LINE));
    else if (recorded->is_cuda && outcome->end.ending == COMMAND_OVER_TIME &&
             recording_find(outcome->recording, RECORD_CREATE_KERNEL))
        recorded_run_needs_review(recorded, REVIEW_CUDA_TOO_SLOW, NULL, NULL);
    else if (unused && !(host_outcome_succeeded(outcome) &&
                         recording_find(outcome->recording, RECORD_LAUNCH)))
        recorded_run_needs_review(recorded, REVIEW_CUDA_UNUSED, NULL, unused);
    return recorded->evidence.review_reason;
}

/* At a reduced size the virtual GPU runs the program, so that every machine sees the same. NULL
 * when it did not get as far as a recording. */
static HostProject *build_and_run(RecordedRun *recorded, const HostSetup *setup,
                                  const GPtrArray *files, HostMode *mode)
{
    const HostOutcome *outcome = &recorded->outcome;
    const char *program = setup->task->host->run->child->valuestring;
    g_autoptr(HostProject) project = build(recorded, setup, files, false);
    if (!project)
        return NULL;
    host_project_use_virtual_gpu(project, recorded->scale != SCALE_FULL);
    bool ran = run_program(recorded, project, program, *mode);
    if (ran && recorded->scale != SCALE_FULL && !recorded->is_cuda &&
        is_beyond_virtual_gpu(outcome)) {
        host_project_use_virtual_gpu(project, false);
        ran = run_program(recorded, project, program, *mode);
    }
    /* A second run at the full size is not worth its time when a reduced one has been seen. */
    const bool is_spent =
        host_settings_reduces(setup->task->host) && outcome->end.ending == COMMAND_OVER_TIME;
    if (ran && deserves_plain_run(outcome) && !is_spent && !lacked_feature(outcome)) {
        *mode = outcome->recording->objects->len ? HOST_PLAINLY : HOST_PLAINLY_AS_GPU;
        /* Without the course's files, the class's build was made from blank sources. */
        if (!setup->course && recorded->scale == SCALE_FULL) {
            host_project_free(project);
            project = build(recorded, setup, files, true);
        }
        ran = project && run_program(recorded, project, program, *mode);
    }
    return ran ? g_steal_pointer(&project) : NULL;
}

/* This comes last, since the program could keep the secret inputs for a later run. */
static void add_secret_plans(RecordedRun *recorded, const HostSetup *setup, HostProject *project)
{
    guint count = 0;
    FOR_ITEMS (pass, recorded->passes.list)
        if (pass->partial_read && pass->own == OWN_OUTPUT_RIGHT && !setup->task->host->model &&
            recorded->scale != SCALE_FULL && count++ < MAX_SECRET_RUNS)
            secret_run_add_plan(setup, project, pass,
                                dataset_seed(setup->secret, "shown to the program", count) | 1);
}

RecordedRun *recorded_run_new(const HostSetup *setup, const Submission *submission,
                              const GPtrArray *files, SizeScale scale, Model *model)
{
    g_auto(ReducedFiles) reduced = reduced_sizes_apply(
        setup->task->host, files, scale,
        setup->task->host->model ? 2 : reference_size_count(setup->reference->task));
    RecordedRun *recorded = g_new(RecordedRun, 1);
    *recorded = (RecordedRun){submission, .scale = reduced.is_reduced ? scale : SCALE_FULL,
                              .is_cuda = setup->task->host->is_cuda};
    HostOutcome *outcome = &recorded->outcome;
    HostMode mode = HOST_QUICKLY;
    g_autoptr(HostProject) project = build_and_run(recorded, setup, reduced.files, &mode);
    if (!project ||
        (outcome->recording->calls->len == 0 && !host_setup_can_record(setup, &recorded->fault)))
        return recorded;
    if (find_cuda_obstacle(recorded, setup, files))
        return recorded;

    const HostRun run = {outcome->recording, outcome->places, outcome->output,
                         host_outcome_succeeded(outcome)};
    host_calls_review(&run, &recorded->evidence.findings);
    if (explain_run(recorded, setup->task->host))
        find_passes(recorded, setup, model);
    compare_with_course(recorded, setup, files);
    if (recorded->passes.list.count) {
        review_size(recorded, setup, &reduced);
        review_figures(recorded, setup, project, mode);
        add_secret_plans(recorded, setup, project);
    }
    return recorded;
}

void recorded_run_free(RecordedRun *recorded)
{
    passes_clear(&recorded->passes);
    commands_clear(&recorded->commands);
    host_outcome_clear(&recorded->outcome);
    g_clear_error(&recorded->fault);
    codec_clear(&host_evidence_codec, &recorded->evidence);
    g_free(recorded);
}
