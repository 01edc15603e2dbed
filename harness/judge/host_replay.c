/* A pass can be misread, or depend on work that the host does, so a replay that goes wrong counts
 * against the student only when something else bears it out: see is_to_blame. */
#include "judge/host_replay.h"

#include <math.h>
#include <string.h>

#include "base/cache.h"
#include "base/error.h"
#include "judge/bench.h"
#include "judge/build.h"
#include "judge/estimating.h"
#include "judge/host_safety.h"
#include "judge/runner.h"
#include "judge/second_opinion.h"
#include "judge/simulation.h"
#include "plan/bind.h"
#include "submission/project.h"

enum {
    LARGEST_GROUP = 1024,
    /* How far one size may be below its even share of the least problem. */
    LOPSIDEDNESS = 16,
    /* All of a program's replays may take this many times its own time limit. */
    REPLAY_TIME_FACTOR = 2,
};

struct Replayer {
    Lab *lab;
    /* The lab's copy whose one problem is the shape last replayed. A class mostly shares it. */
    Lab own;
    Bench *bench;
    double spent_seconds; /* On the current program. */
};

/* One reading of one pass, on its way through the stages. */
typedef struct {
    cJSON *programs;
    Submission *kernels;
    Candidate *candidate;
    clg_shape shape;
    double seconds;
} Trial;

static void trial_free(Trial *trial)
{
    g_clear_pointer(&trial->candidate, candidate_free);
    g_clear_pointer(&trial->kernels, submission_free);
    cJSON_Delete(trial->programs);
    g_free(trial);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

static void forget_shape(Replayer *replayer)
{
    g_clear_pointer(&replayer->bench, bench_free);
    g_clear_pointer(&replayer->own.problems, g_array_unref);
    g_clear_pointer(&replayer->own.fingerprint, g_free);
}

static bool choose_shape(Replayer *replayer, const clg_shape *shape, GError **error)
{
    Lab *own = &replayer->own;
    if (own->problems && memcmp(&lab_problem(own, 0)->shape, shape, sizeof *shape) == 0)
        return true;
    forget_shape(replayer);
    g_autoptr(GChecksum) key = lab_key(replayer->lab);
    cache_key_add(key, shape, sizeof *shape);
    *own = *replayer->lab;
    own->fingerprint = g_strdup(g_checksum_get_string(key));
    own->checked_count = 0;
    own->model_index = G_MAXUINT;
    own->problems = reference_one_problem(own->reference, &own->device->facts, shape, error);
    return own->problems;
}

static Trial *trial_new(Lab *lab, const Take *take, const GPtrArray *sources)
{
    Trial *trial = g_new0(Trial, 1);
    trial->programs = project_find_programs(take->submission, sources);
    trial->kernels = project_kernels(take->submission, trial->programs);
    trial->candidate = candidate_new(lab, trial->kernels);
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
    Candidate *candidate = trial->candidate;
    const Lab *lab = candidate->lab;
    const Problem *problem = lab_problem(lab, 0);
    cJSON *found = candidate_add_case(candidate, 0);
    simulation_begin(candidate);
    candidate->timed_seed = dataset_seed(lab->secret, "replay", 0);
    g_autoptr(GError) error = NULL;
    g_autoptr(Dataset) dataset =
        dataset_new(lab->reference, problem, lab->device->flushes_denormals, &error);
    Lap lap = {0};
    if (dataset && dataset_generate(dataset, candidate->timed_seed, &error) &&
        runner_prepare(candidate, 0, dataset->regions, &error) &&
        runner_lap(candidate, 0, lab->task->host->seconds, &lap, &error) &&
        dataset_check(dataset, found, &error))
        json_set_flag(found, "right", !json_get(found, "wrong"));
    else
        candidate_fail(candidate, "run", problem, error);
    const bool timed_out = g_error_matches(error, PROCESS_ERROR, PROCESS_TIMEOUT);
    trial->seconds = timed_out ? lab->task->host->seconds : lap.seconds;
    g_clear_pointer(&candidate->runner, process_free);
}

/* NULL, with the cause, when the reading cannot be run as it is. */
static Trial *try_reading(Replayer *replayer, const Take *take, const Pass *pass,
                          const Reading *reading, GError **error)
{
    Lab *lab = &replayer->own;
    if (!choose_shape(replayer, &reading->shape, error))
        return NULL;
    g_autoptr(GPtrArray) sources = pass_sources(pass);
    g_autoptr(Trial) trial = trial_new(lab, take, sources);
    g_autoptr(clg_plan) blank = plan_blank(lab->reference, lab_problem(lab, 0));
    clg_plan *plan = plan_from_bytes(reading->plan, blank, error);
    if (!plan)
        return NULL;
    Candidate *candidate = trial->candidate;
    trial->shape = reading->shape;
    candidate->binds_by_position = true;
    g_ptr_array_add(candidate->plans, plan);
    const bool started = trial->kernels->state == SUBMISSION_READY && build_whole(candidate) &&
                         runner_start(candidate);
    list_first(json_get(candidate->evidence, "kernels"),
               pass->first_launch->object->creation->text);
    if (started)
        check_once(trial);
    if (started || json_get(candidate->evidence, "fault"))
        return g_steal_pointer(&trial);
    error_set(error, ERROR_LIMIT, "%s",
              trial->kernels->problem
                  ?: json_get(candidate->evidence, "signature")
                     ? "a kernel has a parameter that a plan cannot fill"
                     : "the kernels do not build outside the program");
    return NULL;
}

static const cJSON *trial_case(const Trial *trial)
{
    return json_first(json_get(trial->candidate->evidence, "cases"));
}

/* A program's own buffers are its to overwrite, but the next lap of ours would need them. */
static bool is_right(const Trial *trial)
{
    return json_flag(trial_case(trial), "right") && !json_get(trial_case(trial), "changed_input");
}

static bool is_to_blame(const Trial *trial, const Take *take, guint pass)
{
    const cJSON *wrong = json_get(trial_case(trial), "wrong");
    if (!wrong && !json_get(trial->candidate->evidence, "failure"))
        return false;
    const bool program_failed_there = pass + 1 == take->readings->len &&
                                      !host_outcome_succeeded(&take->outcome) && !take->blames_file;
    const bool wrote_nothing =
        wrong && take->passes->distinct_launches == 1 &&
        json_number(wrong, "unwritten", 0) == json_number(wrong, "length", 0);
    return program_failed_there || wrote_nothing ||
           trial->candidate->lab->task->host->fixed_interface;
}

static const clg_plan *reading_plan(const Reading *reading)
{
    return g_bytes_get_data(reading->plan, NULL);
}

/* The doubt's name, or NULL. The program chose the shape, and we would have to generate it. */
static const char *refuse_reading(const Replayer *replayer, const Reading *reading)
{
    const HostSettings *settings = replayer->lab->task->host;
    double bytes = 0;
    for (guint i = 0; i < reading_plan(reading)->buffer_count; i++)
        bytes += reading_plan(reading)->buffers[i].bytes;
    if (replay_size(replayer->lab->reference->task, &reading->shape) > settings->max_size ||
        bytes > settings->memory_bytes / 2.0)
        return "too-large";
    return replayer->spent_seconds > REPLAY_TIME_FACTOR * settings->seconds ? "too-long" : NULL;
}

/* A matrix of one row can be as large as the task asks and still be no test of anything. */
static bool is_worth_a_grade(const Lab *lab, const clg_shape *shape)
{
    const clg_task *task = lab->reference->task;
    const double least = lab->task->host->min_size;
    double smallest = INFINITY;
    const guint count = replay_size_count(task);
    for (guint i = 0; i < count; i++)
        smallest = fmin(smallest, shape->size[i]);
    return replay_size(task, shape) >= least && smallest * LOPSIDEDNESS >= pow(least, 1.0 / count);
}

/* The right reading, or else the likeliest if it is to blame, or else NULL and a doubt. */
static Trial *try_pass(Replayer *replayer, Take *take, guint index)
{
    const Pass *pass = take->passes->passes->pdata[index];
    const GArray *readings = take->readings->pdata[index];
    g_autoptr(Trial) first = NULL;
    for (guint i = 0; i < readings->len; i++) {
        const Reading *reading = &g_array_index(readings, Reading, i);
        g_autoptr(GError) error = NULL;
        const char *refusal = refuse_reading(replayer, reading);
        if (refusal) {
            take_doubt(take, refusal, pass->first_launch, NULL);
            return NULL;
        }
        g_autoptr(Trial) trial = try_reading(replayer, take, pass, reading, &error);
        if (!trial) {
            take_doubt(take, "not-replayable", pass->first_launch, error->message);
            return NULL;
        }
        replayer->spent_seconds += trial->seconds;
        if (is_right(trial) || json_get(trial->candidate->evidence, "fault"))
            return g_steal_pointer(&trial);
        if (!first)
            first = g_steal_pointer(&trial);
    }
    g_assert(first);
    if (is_to_blame(first, take, index)) {
        second_opinion_seek(first->candidate);
        return g_steal_pointer(&first);
    }
    const bool changes_input = json_flag(trial_case(first), "right");
    take_doubt(take, changes_input ? "changes-input" : "differs", pass->first_launch,
               pass->first_launch->object->creation->text);
    return NULL;
}

static cJSON *hand_over(Trial *trial, Take *take)
{
    json_set_copy(take->host, "programs", trial->programs);
    return g_steal_pointer(&trial->candidate->evidence);
}

static bool estimate_trial(Replayer *replayer, Trial *trial)
{
    g_autoptr(GError) error = NULL;
    if (choose_shape(replayer, &trial->shape, &error))
        return estimating_run(trial->candidate);
    json_set_string(trial->candidate->evidence, "fault", error->message);
    return false;
}

static void time_trial(Replayer *replayer, Trial *trial)
{
    g_autoptr(GError) error = NULL;
    if (choose_shape(replayer, &trial->shape, &error) && !replayer->bench)
        replayer->bench = bench_new(&replayer->own, &error);
    if (error)
        json_set_string(trial->candidate->evidence, "fault", error->message);
    else if (runner_start(trial->candidate))
        bench_measure(replayer->bench, trial->candidate);
    if (json_get(trial->candidate->evidence, "fault"))
        forget_shape(replayer);
}

cJSON *replayer_run(Replayer *replayer, Take *take)
{
    replayer->spent_seconds = 0;
    g_autoptr(Trial) best = NULL;
    double best_rate = 0;
    bool is_unsafe = false;
    for (guint i = 0; i < take->readings->len; i++) {
        g_autoptr(Trial) trial = try_pass(replayer, take, i);
        if (!trial || !is_right(trial))
            return trial ? hand_over(trial, take) : NULL;
        if (is_unsafe || !is_worth_a_grade(replayer->lab, &trial->shape))
            continue;
        /* Comments are on one pass's source, so an unsafe pass stays the best. */
        is_unsafe = !host_safety_check(trial->candidate);
        if (json_get(trial->candidate->evidence, "fault"))
            return hand_over(trial, take);
        const double rate =
            replay_size(replayer->lab->reference->task, &trial->shape) / trial->seconds;
        if (best && !is_unsafe && rate <= best_rate)
            continue;
        best_rate = rate;
        g_clear_pointer(&best, trial_free);
        best = g_steal_pointer(&trial);
    }
    if (!best) {
        take_doubt(take, "too-small", NULL, NULL);
        return NULL;
    }
    if (is_right(best) && !json_get(best->candidate->evidence, "failure") &&
        estimate_trial(replayer, best) && !json_get(best->candidate->evidence, "device_trouble"))
        time_trial(replayer, best);
    json_set_number(take->host, "passes", take->readings->len);
    return hand_over(best, take);
}

cJSON *replayer_explain_build(Replayer *replayer, Take *take)
{
    Lab *lab = replayer->lab;
    const RecordedObject *program = take->failed_build->object;
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    g_ptr_array_add(sources, program->creation->text);
    g_autoptr(Trial) trial = trial_new(lab, take, sources);
    g_autoptr(clg_plan) blank = plan_blank(lab->reference, lab_problem(lab, 0));
    g_autoptr(clg_plan) filled = plan_with_room(blank);
    replay_add_options(filled, take->failed_build->text);
    g_autoptr(GBytes) bytes = plan_to_bytes(filled);
    clg_plan *plan = plan_from_bytes(bytes, blank, NULL);
    if (plan)
        g_ptr_array_add(trial->candidate->plans, plan);
    if (plan && trial->kernels->state == SUBMISSION_READY && !build_compile(trial->candidate))
        return hand_over(trial, take);
    take_doubt(take, "builds-for-us", take->failed_build, NULL);
    return NULL;
}

/* The plan of the reading if it is within limits, and the task's own at that shape. */
static bool both_plans(const Lab *lab, const Reading *reading, clg_plan **theirs, clg_plan **ours,
                       GError **error)
{
    const clg_device *device = &lab->device->facts;
    g_autoptr(GArray) problems =
        reference_one_problem(lab->reference, device, &reading->shape, error);
    const Problem *problem = problems ? (Problem *)problems->data : NULL;
    g_autoptr(clg_plan) blank = problem ? plan_blank(lab->reference, problem) : NULL;
    return blank && (*theirs = plan_from_bytes(reading->plan, blank, error)) &&
           (*ours = plan_default(lab->reference, problem, device, error));
}

Submission *replayer_kernels(const Replayer *replayer, Take *take)
{
    const Pass *pass = take->passes->passes->pdata[0];
    const Reading *reading = (Reading *)((GArray *)take->readings->pdata[0])->data;
    g_autoptr(clg_plan) theirs = NULL;
    g_autoptr(clg_plan) ours = NULL;
    g_autoptr(GError) error = NULL;
    if (!both_plans(replayer->lab, reading, &theirs, &ours, &error)) {
        take_doubt(take, "not-replayable", pass->first_launch, error->message);
        return NULL;
    }
    g_autoptr(GPtrArray) sources = pass_sources(pass);
    const cJSON *programs =
        json_set(take->host, "programs", project_find_programs(take->submission, sources));
    Submission *kernels = project_kernels(take->submission, programs);
    kernels->options = g_strdup(reading_plan(reading)->options);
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

static bool is_standard(const Lab *lab, const Reading *reading, const cJSON *kernels)
{
    g_autoptr(clg_plan) theirs = NULL;
    g_autoptr(clg_plan) ours = NULL;
    g_autoptr(cJSON) notes = cJSON_CreateObject();
    if (!both_plans(lab, reading, &theirs, &ours, NULL) || ours->step_count != 1)
        return false;
    const clg_range wanted = ours->steps[0].global;
    /* Outputs are poisoned in any case, so fills before the launch change nothing. */
    const clg_step *step = theirs->steps, *last = &theirs->steps[theirs->step_count - 1];
    while (step < last && step->kind == CLG_FILL)
        step++;
    return step == last && step->kind == CLG_LAUNCH &&
           bind_plan(ours, lab->reference->task, kernels, true, notes) &&
           g_str_equal(step->kernel, ours->steps[0].kernel) && same_arguments(step, ours->steps) &&
           covers(&step->global, &wanted);
}

bool replayer_is_standard(const Replayer *replayer, const Take *take, const cJSON *kernels)
{
    const GArray *readings = take->readings->pdata[0];
    for (guint i = 0; take->readings->len == 1 && i < readings->len; i++)
        if (is_standard(replayer->lab, &g_array_index(readings, Reading, i), kernels))
            return true;
    return false;
}

Replayer *replayer_new(Lab *lab)
{
    Replayer *replayer = g_new0(Replayer, 1);
    replayer->lab = lab;
    return replayer;
}

void replayer_free(Replayer *replayer)
{
    forget_shape(replayer);
    g_free(replayer);
}
