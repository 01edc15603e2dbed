#include "grade/host_safety.h"

#include "device/virtual_gpu.h"
#include "grade/simulation.h"
#include "task/host_settings.h"

enum {
    MAX_SIMULATED_LAUNCHES = 64,
    MOST_ITEMS_TO_RUN_WHOLE = 1 << 22,
    WORK_TO_RUN_WHOLE = 100000000,
    MOST_ITEMS_TO_DECIDE = 1 << 27,
    WORK_TO_DECIDE = 1000000000,
    FACTOR_WITHOUT_DEVICE = 6, /* Then nothing else can decide. */
    MOST_ROUNDS = 3,
};

G_STATIC_ASSERT((int)MESSAGE_MAX_DESCRIPTORS >= (int)CLG_MAX_BUFFERS);

/* A plan on its way through the device, with every buffer in shared memory. */
typedef struct {
    Grading *grading;
    const clg_plan *plan;
    const Problem *problem;
    Dataset *dataset;
    Region *regions[CLG_MAX_BUFFERS];
    guint steps_done;
} Stepper;

static void stepper_clear(Stepper *stepper)
{
    for (guint i = stepper->plan->task_buffer_count; i < stepper->plan->buffer_count; i++)
        g_clear_pointer(&stepper->regions[i], region_free);
    g_clear_pointer(&stepper->dataset, dataset_free);
    session_stop(&stepper->grading->runner);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stepper, stepper_clear)

static bool create_buffers(Stepper *stepper, GError **error)
{
    const Context *context = stepper->grading->context;
    const clg_plan *plan = stepper->plan;
    stepper->dataset = dataset_new(context->reference, stepper->problem, false, error);
    if (!stepper->dataset ||
        !dataset_generate(stepper->dataset, dataset_seed(context->secret, "simulation", 0), error))
        return false;
    memcpy(stepper->regions, stepper->dataset->regions, sizeof stepper->dataset->regions);
    for (guint i = plan->task_buffer_count; i < plan->buffer_count; i++) {
        const size_t length = clg_pieces(plan->buffers[i].bytes, sizeof(guint32));
        if (!(stepper->regions[i] = region_new(length, i, error)))
            return false;
        region_poison(stepper->regions[i]->data, length);
    }
    return true;
}

/* Those steps alone. To a worker, a buffer in shared memory is one of the task's. */
static clg_plan *cut_steps(const Stepper *stepper, guint first, guint end)
{
    clg_plan *part = plan_with_room(stepper->plan);
    part->step_count = end - first;
    memcpy(part->steps, stepper->plan->steps + first, part->step_count * sizeof(clg_step));
    part->task_buffer_count = part->buffer_count;
    for (guint i = 0; i < part->buffer_count; i++)
        part->buffers[i].bytes = stepper->regions[i]->length * sizeof(guint32);
    return part;
}

static bool run_until(Stepper *stepper, guint end, GError **error)
{
    Grading *grading = stepper->grading;
    if (stepper->steps_done == end)
        return true;
    g_autoptr(clg_plan) part = cut_steps(stepper, stepper->steps_done, end);
    stepper->steps_done = end;
    const DeviceRun run = {part, stepper->problem, stepper->regions,
                           .seconds = grading->context->task->host->seconds};
    return session_prepare(&grading->runner, &run, error) &&
           session_run(&grading->runner, &run, &(RunOutcome){0}, error);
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
static bool simulate_launches(Stepper *stepper, GError **error)
{
    Grading *grading = stepper->grading;
    Simulation *simulation = &grading->evidence->simulation;
    int count = 0;
    for (guint i = 0; i < stepper->plan->step_count && count < MAX_SIMULATED_LAUNCHES &&
                      !simulation->findings.count;
         i++) {
        if (!is_worth_simulating(stepper->plan, i))
            continue;
        if (!run_until(stepper, i, error))
            return false;
        g_autoptr(clg_plan) part = cut_steps(stepper, i, i + 1);
        const DeviceRun run = {part,
                               stepper->problem,
                               stepper->regions,
                               .has_true_state = true,
                               .is_sample = true,
                               .work_limit = WORK_TO_RUN_WHOLE,
                               .counts_costs = true};
        g_auto(RunOutcome) outcome = {0};
        if (simulation_note(grading, &run, &outcome) == SIMULATED_STOPPED)
            return false;
        simulation->sampled = ++count;
    }
    return true;
}

/* This covers every group of every launch, but only writes near the ends. */
static bool check_scratch_guards(Stepper *stepper, CaseResult *found, GError **error)
{
    const clg_plan *plan = stepper->plan;
    for (guint i = plan->task_buffer_count; i < plan->buffer_count; i++) {
        gint64 index;
        if (!run_until(stepper, plan->step_count, error))
            return false;
        if (region_find_overrun(stepper->regions[i], &index)) {
            found->overrun = (BufferElement){.index = index, .length = stepper->regions[i]->length};
            SET_TEXT(found->overrun.buffer, plan->buffers[i].name);
        }
    }
    return true;
}

static double launched_items(const clg_plan *plan)
{
    double items = 0;
    for (const clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        items += (double)step->global.size[0] * MAX(step->global.size[1], 1) *
                 MAX(step->global.size[2], 1);
    return items;
}

bool host_safety_fits(const clg_plan *plan, double times)
{
    return times * launched_items(plan) <= MOST_ITEMS_TO_DECIDE;
}

static Simulated run_whole(Grading *grading, guint round, double most_items, guint64 work)
{
    const JobCase *one = grading->job.cases.items;
    const guint64 seed =
        grading->only_seed ?: dataset_seed(grading->context->secret, "simulation", round);
    return launched_items(one->plan) > most_items ? SIMULATED_IN_PART
                                                  : simulation_try(grading, one, seed, work);
}

static bool runs_whole(Grading *grading)
{
    const Simulated result = run_whole(grading, 0, MOST_ITEMS_TO_RUN_WHOLE, WORK_TO_RUN_WHOLE);
    if (result == SIMULATED_WRONG)
        simulation_overrule_device(grading);
    return result != SIMULATED_IN_PART;
}

void host_safety_summarise(Grading *grading)
{
    Evidence *evidence = grading->evidence;
    g_autoptr(GError) error = NULL;
    if (!evidence->fault &&
        !(evidence->simulation.summary = virtual_gpu_summarise(&grading->simulator, &error)))
        evidence_set_fault(evidence, error->message);
    evidence->simulation.is_at_own_size = true;
}

bool host_safety_decides(Grading *grading)
{
    /* A few elements can be right by luck. */
    const guint rounds =
        MIN(context_convincing_rounds(grading->context, grading->job.cases.items), MOST_ROUNDS);
    const guint64 work =
        (guint64)WORK_TO_DECIDE * (grading_lacks_compiler(grading) ? FACTOR_WITHOUT_DEVICE : 1);
    Simulated result = SIMULATED_RIGHT;
    for (guint round = 0; round < rounds && result == SIMULATED_RIGHT; round++) {
        grading->simulated_cases.count = 0;
        result = run_whole(grading, round, MOST_ITEMS_TO_DECIDE, work);
    }
    if (result == SIMULATED_IN_PART)
        return false;
    simulation_overrule_device(grading);
    host_safety_summarise(grading);
    return true;
}

bool host_safety_check(Grading *grading)
{
    Evidence *evidence = grading->evidence;
    Simulation *simulation = &evidence->simulation;
    const JobCase *one = grading->job.cases.items;
    g_auto(Stepper) stepper = {.grading = grading, .plan = one->plan, .problem = &one->problem};
    g_autoptr(GError) error = NULL;
    if (!evidence->device_trouble && !runs_whole(grading) && create_buffers(&stepper, &error) &&
        simulate_launches(&stepper, &error) && !simulation->findings.count)
        check_scratch_guards(&stepper, evidence->cases.items, &error);
    if (!error && !evidence->fault)
        simulation->summary = virtual_gpu_summarise(&grading->simulator, &error);
    if (error)
        grading_fail(grading, WHILE_RUNNING, one, error);
    simulation->is_at_own_size = true;
    return !evidence->fault && !evidence->failure && !cases_first_wrong(&evidence->cases);
}
