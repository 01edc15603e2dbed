/* A pass can be misread, or depend on work that the host does, so a replay that goes wrong counts
 * against the student only when something else bears it out: see is_to_blame. */
#include "grade/host_replay.h"

#include <math.h>
#include <string.h>

#include "base/cache.h"
#include "base/error.h"
#include "grade/benchmark.h"
#include "grade/build.h"
#include "grade/estimating.h"
#include "grade/host_safety.h"
#include "grade/runner.h"
#include "grade/second_opinion.h"
#include "grade/simulation.h"
#include "job/bind.h"
#include "submission/project.h"

enum {
    LARGEST_GROUP = 1024,
    /* How far one size may be below its even share of the least problem. */
    LOPSIDEDNESS = 16,
    /* All of a program's replays may take this many times its own time limit. */
    REPLAY_TIME_FACTOR = 2,
};

struct Replayer {
    Context *context;
    /* The context's copy whose one problem is the shape last replayed. A class mostly shares it. */
    Context own;
    Benchmark *benchmark;
    double spent_seconds; /* On the current program. */
};

/* One mapping of one pass, on its way through the stages. */
typedef struct {
    cJSON *programs;
    Submission *kernels;
    Grading *grading;
    clg_shape shape;
    double seconds;
} Trial;

static void trial_free(Trial *trial)
{
    g_clear_pointer(&trial->grading, grading_free);
    g_clear_pointer(&trial->kernels, submission_free);
    cJSON_Delete(trial->programs);
    g_free(trial);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

static void forget_shape(Replayer *replayer)
{
    g_clear_pointer(&replayer->benchmark, benchmark_free);
    g_clear_pointer(&replayer->own.problems, g_array_unref);
    g_clear_pointer(&replayer->own.fingerprint, g_free);
}

static bool choose_shape(Replayer *replayer, const clg_shape *shape, GError **error)
{
    Context *own = &replayer->own;
    if (own->problems && memcmp(&context_problem(own, 0)->shape, shape, sizeof *shape) == 0)
        return true;
    forget_shape(replayer);
    g_autoptr(GChecksum) key = context_key(replayer->context);
    cache_key_add(key, shape, sizeof *shape);
    *own = *replayer->context;
    own->fingerprint = g_strdup(g_checksum_get_string(key));
    own->checked_count = 0;
    own->model_index = G_MAXUINT;
    own->problems = reference_one_problem(own->reference, &own->device->facts, shape, error);
    return own->problems;
}

static Trial *trial_new(Context *context, const RecordedRun *recorded, const GPtrArray *sources)
{
    Trial *trial = g_new0(Trial, 1);
    trial->programs = project_find_programs(recorded->submission, sources);
    trial->kernels = project_kernels(recorded->submission, trial->programs);
    trial->grading = grading_new(context, trial->kernels);
    return trial;
}

/* Comments on the output go to the first kernel listed, and a file may hold several variants. */
static void list_first(cJSON *kernels, const char *name)
{
    cJSON *launched = (cJSON *)bind_find_kernel(kernels, name);
    if (launched)
        cJSON_InsertItemInArray(kernels, 0, cJSON_DetachItemViaPointer(kernels, launched));
}

static void check_once(Trial *trial)
{
    Grading *grading = trial->grading;
    const Context *context = grading->context;
    const Problem *problem = context_problem(context, 0);
    cJSON *found = grading_add_case(grading, 0);
    simulation_begin(grading);
    grading->timed_seed = dataset_seed(context->secret, "replay", 0);
    g_autoptr(GError) error = NULL;
    g_autoptr(Dataset) dataset =
        dataset_new(context->reference, problem, context->device->flushes_denormals, &error);
    Lap lap = {0};
    if (dataset && dataset_generate(dataset, grading->timed_seed, &error) &&
        runner_prepare(grading, 0, dataset->regions, &error) &&
        runner_lap(grading, 0, context->task->host->seconds, &lap, &error) &&
        dataset_check(dataset, found, &error))
        json_set_flag(found, "right", !json_get(found, "wrong"));
    else
        grading_fail(grading, "run", problem, error);
    const bool timed_out = g_error_matches(error, PROCESS_ERROR, PROCESS_TIMEOUT);
    trial->seconds = timed_out ? context->task->host->seconds : lap.seconds;
    g_clear_pointer(&grading->runner, process_free);
}

/* NULL, with the cause, when the mapping cannot be run as it is. */
static Trial *try_mapping(Replayer *replayer, const RecordedRun *recorded, const Pass *pass,
                          const BufferMapping *mapping, GError **error)
{
    Context *context = &replayer->own;
    if (!choose_shape(replayer, &mapping->shape, error))
        return NULL;
    g_autoptr(GPtrArray) sources = pass_sources(pass);
    g_autoptr(Trial) trial = trial_new(context, recorded, sources);
    g_autoptr(clg_plan) blank = plan_blank(context->reference, context_problem(context, 0));
    clg_plan *plan = plan_from_bytes(mapping->plan, blank, error);
    if (!plan)
        return NULL;
    Grading *grading = trial->grading;
    trial->shape = mapping->shape;
    grading->binds_by_position = true;
    g_ptr_array_add(grading->plans, plan);
    const bool started =
        trial->kernels->state == SUBMISSION_READY && build_whole(grading) && runner_start(grading);
    list_first(json_get(grading->evidence, "kernels"), pass->first_launch->object->creation->text);
    if (started)
        check_once(trial);
    if (started || json_get(grading->evidence, "fault"))
        return g_steal_pointer(&trial);
    error_set(error, ERROR_LIMIT, "%s",
              trial->kernels->problem
                  ?: json_get(grading->evidence, "signature")
                     ? "a kernel has a parameter that a plan cannot fill"
                     : "the kernels do not build outside the program");
    return NULL;
}

static const cJSON *trial_case(const Trial *trial)
{
    return json_first(json_get(trial->grading->evidence, "cases"));
}

/* A program's own buffers are its to overwrite, but the next lap of ours would need them. */
static bool is_right(const Trial *trial)
{
    return json_flag(trial_case(trial), "right") && !json_get(trial_case(trial), "changed_input");
}

static bool is_to_blame(const Trial *trial, const RecordedRun *recorded, guint pass)
{
    const cJSON *wrong = json_get(trial_case(trial), "wrong");
    if (!wrong && !json_get(trial->grading->evidence, "failure"))
        return false;
    const bool program_failed_there = pass + 1 == recorded->mappings->len &&
                                      !host_outcome_succeeded(&recorded->outcome) &&
                                      !recorded->blames_file;
    const bool wrote_nothing =
        wrong && recorded->passes->distinct_launches == 1 &&
        json_number(wrong, "unwritten", 0) == json_number(wrong, "length", 0);
    return program_failed_there || wrote_nothing ||
           trial->grading->context->task->host->fixed_interface;
}

static const clg_plan *mapping_plan(const BufferMapping *mapping)
{
    return g_bytes_get_data(mapping->plan, NULL);
}

/* The doubt's name, or NULL. The program chose the shape, and we would have to generate it. */
static const char *refuse_mapping(const Replayer *replayer, const BufferMapping *mapping)
{
    const HostSettings *settings = replayer->context->task->host;
    double bytes = 0;
    for (guint i = 0; i < mapping_plan(mapping)->buffer_count; i++)
        bytes += mapping_plan(mapping)->buffers[i].bytes;
    if (replay_size(replayer->context->reference->task, &mapping->shape) > settings->max_size ||
        bytes > settings->memory_bytes / 2.0)
        return "too-large";
    return replayer->spent_seconds > REPLAY_TIME_FACTOR * settings->seconds ? "too-long" : NULL;
}

/* A matrix of one row can be as large as the task asks and still be no test of anything. */
static bool is_worth_a_grade(const Context *context, const clg_shape *shape)
{
    const clg_task *task = context->reference->task;
    const double least = context->task->host->min_size;
    double smallest = INFINITY;
    const guint count = replay_size_count(task);
    for (guint i = 0; i < count; i++)
        smallest = fmin(smallest, shape->size[i]);
    return replay_size(task, shape) >= least && smallest * LOPSIDEDNESS >= pow(least, 1.0 / count);
}

/* The right mapping, or else the likeliest if it is to blame, or else NULL and a doubt. */
static Trial *try_pass(Replayer *replayer, RecordedRun *recorded, guint index)
{
    const Pass *pass = recorded->passes->passes->pdata[index];
    const GArray *mappings = recorded->mappings->pdata[index];
    g_autoptr(Trial) first = NULL;
    for (guint i = 0; i < mappings->len; i++) {
        const BufferMapping *mapping = &g_array_index(mappings, BufferMapping, i);
        g_autoptr(GError) error = NULL;
        const char *refusal = refuse_mapping(replayer, mapping);
        if (refusal) {
            recorded_run_needs_review(recorded, refusal, pass->first_launch, NULL);
            return NULL;
        }
        g_autoptr(Trial) trial = try_mapping(replayer, recorded, pass, mapping, &error);
        if (!trial) {
            recorded_run_needs_review(recorded, "not-replayable", pass->first_launch,
                                      error->message);
            return NULL;
        }
        replayer->spent_seconds += trial->seconds;
        if (is_right(trial) || json_get(trial->grading->evidence, "fault"))
            return g_steal_pointer(&trial);
        if (!first)
            first = g_steal_pointer(&trial);
    }
    g_assert(first);
    if (is_to_blame(first, recorded, index)) {
        second_opinion_seek(first->grading);
        return g_steal_pointer(&first);
    }
    const bool changes_input = json_flag(trial_case(first), "right");
    recorded_run_needs_review(recorded, changes_input ? "changes-input" : "differs",
                              pass->first_launch, pass->first_launch->object->creation->text);
    return NULL;
}

static cJSON *hand_over(Trial *trial, RecordedRun *recorded)
{
    json_set_copy(recorded->host, "programs", trial->programs);
    return g_steal_pointer(&trial->grading->evidence);
}

static bool estimate_trial(Replayer *replayer, Trial *trial)
{
    g_autoptr(GError) error = NULL;
    if (choose_shape(replayer, &trial->shape, &error))
        return estimating_run(trial->grading);
    json_set_string(trial->grading->evidence, "fault", error->message);
    return false;
}

static void time_trial(Replayer *replayer, Trial *trial)
{
    g_autoptr(GError) error = NULL;
    if (choose_shape(replayer, &trial->shape, &error) && !replayer->benchmark)
        replayer->benchmark = benchmark_new(&replayer->own, &error);
    if (error)
        json_set_string(trial->grading->evidence, "fault", error->message);
    else if (runner_start(trial->grading))
        benchmark_measure(replayer->benchmark, trial->grading);
    if (json_get(trial->grading->evidence, "fault"))
        forget_shape(replayer);
}

cJSON *replayer_run(Replayer *replayer, RecordedRun *recorded)
{
    replayer->spent_seconds = 0;
    g_autoptr(Trial) best = NULL;
    double best_rate = 0;
    bool is_unsafe = false;
    for (guint i = 0; i < recorded->mappings->len; i++) {
        g_autoptr(Trial) trial = try_pass(replayer, recorded, i);
        if (!trial || !is_right(trial))
            return trial ? hand_over(trial, recorded) : NULL;
        if (is_unsafe || !is_worth_a_grade(replayer->context, &trial->shape))
            continue;
        /* Comments are on one pass's source, so an unsafe pass stays the best. */
        is_unsafe = !host_safety_check(trial->grading);
        if (json_get(trial->grading->evidence, "fault"))
            return hand_over(trial, recorded);
        const double rate =
            replay_size(replayer->context->reference->task, &trial->shape) / trial->seconds;
        if (best && !is_unsafe && rate <= best_rate)
            continue;
        best_rate = rate;
        g_clear_pointer(&best, trial_free);
        best = g_steal_pointer(&trial);
    }
    if (!best) {
        recorded_run_needs_review(recorded, "too-small", NULL, NULL);
        return NULL;
    }
    if (is_right(best) && !json_get(best->grading->evidence, "failure") &&
        estimate_trial(replayer, best) && !json_get(best->grading->evidence, "device_trouble"))
        time_trial(replayer, best);
    json_set_number(recorded->host, "passes", recorded->mappings->len);
    return hand_over(best, recorded);
}

cJSON *replayer_explain_build(Replayer *replayer, RecordedRun *recorded)
{
    Context *context = replayer->context;
    const RecordedObject *program = recorded->failed_build->object;
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    g_ptr_array_add(sources, program->creation->text);
    g_autoptr(Trial) trial = trial_new(context, recorded, sources);
    g_autoptr(clg_plan) blank = plan_blank(context->reference, context_problem(context, 0));
    g_autoptr(clg_plan) filled = plan_with_room(blank);
    replay_add_options(filled, recorded->failed_build->text);
    g_autoptr(GBytes) bytes = plan_to_bytes(filled);
    clg_plan *plan = plan_from_bytes(bytes, blank, NULL);
    if (plan)
        g_ptr_array_add(trial->grading->plans, plan);
    if (plan && trial->kernels->state == SUBMISSION_READY && !build_compile(trial->grading))
        return hand_over(trial, recorded);
    recorded_run_needs_review(recorded, "builds-for-us", recorded->failed_build, NULL);
    return NULL;
}

/* The plan of the mapping if it is within limits, and the task's own at that shape. */
static bool both_plans(const Context *context, const BufferMapping *mapping, clg_plan **theirs,
                       clg_plan **ours, GError **error)
{
    const clg_device *device = &context->device->facts;
    g_autoptr(GArray) problems =
        reference_one_problem(context->reference, device, &mapping->shape, error);
    const Problem *problem = problems ? (Problem *)problems->data : NULL;
    g_autoptr(clg_plan) blank = problem ? plan_blank(context->reference, problem) : NULL;
    return blank && (*theirs = plan_from_bytes(mapping->plan, blank, error)) &&
           (*ours = plan_default(context->reference, problem, device, error));
}

Submission *replayer_kernels(const Replayer *replayer, RecordedRun *recorded)
{
    const Pass *pass = recorded->passes->passes->pdata[0];
    const BufferMapping *mapping = (BufferMapping *)((GArray *)recorded->mappings->pdata[0])->data;
    g_autoptr(clg_plan) theirs = NULL;
    g_autoptr(clg_plan) ours = NULL;
    g_autoptr(GError) error = NULL;
    if (!both_plans(replayer->context, mapping, &theirs, &ours, &error)) {
        recorded_run_needs_review(recorded, "not-replayable", pass->first_launch, error->message);
        return NULL;
    }
    g_autoptr(GPtrArray) sources = pass_sources(pass);
    const cJSON *programs =
        json_set(recorded->host, "programs", project_find_programs(recorded->submission, sources));
    Submission *kernels = project_kernels(recorded->submission, programs);
    kernels->options = g_strdup(mapping_plan(mapping)->options);
    memcpy(kernels->group, pass->first_launch->record.launch.local, sizeof kernels->group);
    return kernels;
}

static bool same_arguments(const clg_step *theirs, const clg_step *ours)
{
    bool same = theirs->argument_count == ours->argument_count;
    for (guint i = 0; same && i < ours->argument_count; i++)
        same = theirs->arguments[i].value == ours->arguments[i].value &&
               (theirs->arguments[i].kind == CLG_BUFFER) == (ours->arguments[i].kind == CLG_BUFFER);
    return same;
}

/* The program rounds the range up in its own way. */
static bool covers(const clg_range *theirs, const clg_range *wanted)
{
    for (size_t i = 0; i < G_N_ELEMENTS(wanted->size); i++) {
        const uint64_t size = MAX(theirs->size[i], 1), least = MAX(wanted->size[i], 1);
        if (size < least || size > least + (least > 1 ? LARGEST_GROUP : 0))
            return false;
    }
    return true;
}

static bool is_standard(const Context *context, const BufferMapping *mapping, const cJSON *kernels)
{
    g_autoptr(clg_plan) theirs = NULL;
    g_autoptr(clg_plan) ours = NULL;
    g_autoptr(cJSON) notes = cJSON_CreateObject();
    if (!both_plans(context, mapping, &theirs, &ours, NULL) || ours->step_count != 1)
        return false;
    const clg_range wanted = ours->steps[0].global;
    /* Outputs are poisoned in any case, so fills before the launch change nothing. */
    const clg_step *step = theirs->steps, *last = &theirs->steps[theirs->step_count - 1];
    while (step < last && step->kind == CLG_FILL)
        step++;
    return step == last && step->kind == CLG_LAUNCH &&
           bind_plan(ours, context->reference->task, kernels, true, notes) &&
           g_str_equal(step->kernel, ours->steps[0].kernel) && same_arguments(step, ours->steps) &&
           covers(&step->global, &wanted);
}

bool replayer_is_standard(const Replayer *replayer, const RecordedRun *recorded,
                          const cJSON *kernels)
{
    const GArray *mappings = recorded->mappings->pdata[0];
    for (guint i = 0; recorded->mappings->len == 1 && i < mappings->len; i++)
        if (is_standard(replayer->context, &g_array_index(mappings, BufferMapping, i), kernels))
            return true;
    return false;
}

Replayer *replayer_new(Context *context)
{
    Replayer *replayer = g_new0(Replayer, 1);
    replayer->context = context;
    return replayer;
}

void replayer_free(Replayer *replayer)
{
    forget_shape(replayer);
    g_free(replayer);
}
