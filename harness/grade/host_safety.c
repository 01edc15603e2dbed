#include "grade/host_safety.h"

#include "grade/runner.h"
#include "grade/simulation.h"
#include "task/host_settings.h"

enum {
    MAX_SIMULATED_LAUNCHES = 64,
    MOST_ITEMS_TO_RUN_WHOLE = 1 << 22,
    WORK_TO_RUN_WHOLE = 100000000,
};

G_STATIC_ASSERT((int)MESSAGE_MAX_DESCRIPTORS >= (int)CLG_MAX_BUFFERS);

/* A plan on its way through the device, with every buffer in shared memory. */
typedef struct {
    Grading *grading;
    const clg_plan *plan;
    Dataset *dataset;
    Region *regions[CLG_MAX_BUFFERS];
    guint steps_done;
} Stages;

static void stages_clear(Stages *stages)
{
    for (guint i = stages->plan->task_buffer_count; i < stages->plan->buffer_count; i++)
        g_clear_pointer(&stages->regions[i], region_free);
    g_clear_pointer(&stages->dataset, dataset_free);
    g_clear_pointer(&stages->grading->runner, process_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stages, stages_clear)

static bool create_buffers(Stages *stages, GError **error)
{
    const Context *context = stages->grading->context;
    const clg_plan *plan = stages->plan;
    stages->dataset = dataset_new(context->reference, context_problem(context, 0), false, error);
    if (!stages->dataset ||
        !dataset_generate(stages->dataset, dataset_seed(context->secret, "simulation", 0), error))
        return false;
    memcpy(stages->regions, stages->dataset->regions, sizeof stages->dataset->regions);
    for (guint i = plan->task_buffer_count; i < plan->buffer_count; i++) {
        const size_t length = clg_pieces(plan->buffers[i].bytes, sizeof(guint32));
        if (!(stages->regions[i] = region_new(length, i, error)))
            return false;
        region_poison(stages->regions[i]->data, length);
    }
    return true;
}

/* Those steps alone. To a worker, a buffer in shared memory is one of the task's. */
static clg_plan *cut_steps(const Stages *stages, guint first, guint end)
{
    clg_plan *part = plan_with_room(stages->plan);
    part->step_count = end - first;
    memcpy(part->steps, stages->plan->steps + first, part->step_count * sizeof(clg_step));
    part->task_buffer_count = part->buffer_count;
    for (guint i = 0; i < part->buffer_count; i++)
        part->buffers[i].bytes = stages->regions[i]->length * sizeof(guint32);
    return part;
}

static bool run_until(Stages *stages, guint end, GError **error)
{
    Grading *grading = stages->grading;
    if (stages->steps_done == end)
        return true;
    if (!grading->runner && !runner_start(grading))
        return false;
    g_ptr_array_add(grading->plans, cut_steps(stages, stages->steps_done, end));
    stages->steps_done = end;
    Lap lap;
    const bool ran = runner_prepare(grading, 1, stages->regions, error) &&
                     runner_lap(grading, 1, grading->context->task->host->seconds, &lap, error);
    g_ptr_array_remove_index(grading->plans, 1);
    return ran;
}

/* The first and the last launch of each kernel, which have the extreme arguments of a loop. */
static bool is_worth_simulating(const clg_plan *plan, guint index)
{
    bool has_earlier = false, has_later = false;
    for (guint i = 0; i < plan->step_count; i++) {
        if (g_str_equal(plan->steps[i].kernel, plan->steps[index].kernel)) {
            has_earlier |= i < index;
            has_later |= i > index;
        }
    }
    return plan->steps[index].kind == CLG_LAUNCH && !(has_earlier && has_later);
}

/* The simulator notes its own troubles, and only the device's are an error. */
static bool simulate_launches(Stages *stages, GError **error)
{
    Grading *grading = stages->grading;
    int count = 0;
    for (guint i = 0; i < stages->plan->step_count && count < MAX_SIMULATED_LAUNCHES &&
                      !simulation_has_findings(grading);
         i++) {
        if (!is_worth_simulating(stages->plan, i))
            continue;
        if (!run_until(stages, i, error))
            return false;
        g_autoptr(clg_plan) part = cut_steps(stages, i, i + 1);
        const SimulatorRun run = {part,
                                  context_problem(grading->context, 0),
                                  stages->regions,
                                  part->buffer_count,
                                  .has_true_state = true,
                                  .is_sample = true,
                                  .work_limit = WORK_TO_RUN_WHOLE,
                                  .counts_costs = true};
        g_auto(SimulatorOutcome) outcome = {0};
        if (simulation_note(grading, &run, &outcome) == SIMULATED_STOPPED)
            return false;
        json_set_number(json_get(grading->evidence, "simulation"), "sampled", ++count);
    }
    return true;
}

/* This covers every group of every launch, but only writes near the ends. */
static bool check_scratch_guards(Stages *stages, cJSON *found, GError **error)
{
    const clg_plan *plan = stages->plan;
    for (guint i = plan->task_buffer_count; i < plan->buffer_count; i++) {
        gint64 index;
        if (!run_until(stages, plan->step_count, error))
            return false;
        if (region_find_overrun(stages->regions[i], &index)) {
            cJSON *overrun = json_set(found, "overrun", cJSON_CreateObject());
            json_set_string(overrun, "buffer", plan->buffers[i].name);
            json_set_number(overrun, "index", index);
            json_set_number(overrun, "length", stages->regions[i]->length);
        }
    }
    return true;
}

static bool runs_whole(Grading *grading)
{
    const clg_plan *plan = grading->plans->pdata[0];
    double items = 0;
    for (const clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        items += (double)step->global.size[0] * step->global.size[1] * step->global.size[2];
    const Simulated result =
        items > MOST_ITEMS_TO_RUN_WHOLE
            ? SIMULATED_IN_PART
            : simulation_try(grading, 0, dataset_seed(grading->context->secret, "simulation", 0),
                             WORK_TO_RUN_WHOLE);
    if (result == SIMULATED_WRONG)
        json_set_copy(grading->evidence, "cases", grading->simulated_cases);
    return result != SIMULATED_IN_PART;
}

bool host_safety_check(Grading *grading)
{
    cJSON *simulation = json_get(grading->evidence, "simulation");
    g_auto(Stages) stages = {.grading = grading, .plan = grading->plans->pdata[0]};
    g_autoptr(GError) error = NULL;
    if (!json_get(grading->evidence, "device_trouble") && !runs_whole(grading) &&
        create_buffers(&stages, &error) && simulate_launches(&stages, &error) &&
        !simulation_has_findings(grading))
        check_scratch_guards(&stages, json_get(grading->evidence, "cases")->child, &error);
    if (!error && !json_get(grading->evidence, "fault"))
        simulator_summarise(grading, simulation, &error);
    if (error)
        grading_fail_run(grading, 0, error);
    /* Counts at the program's own size serve for ratios, but not for a task's bounds on counts. */
    if (!json_first(json_get(simulation, "warps")))
        json_set_copy(simulation, "warps", json_get(simulation, "warps_at_size"));
    json_set_flag(simulation, "is_at_own_size", true);
    g_clear_pointer(&grading->simulator, process_free);
    return !simulation_has_findings(grading) && !json_get(grading->evidence, "failure") &&
           !json_get(simulation, "obstacle") &&
           !json_get(json_get(grading->evidence, "cases")->child, "overrun") &&
           !json_get(json_get(grading->evidence, "cases")->child, "wrong");
}
