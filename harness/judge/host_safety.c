#include "judge/host_safety.h"

#include "judge/runner.h"
#include "judge/simulation.h"
#include "plan/bind.h"
#include "task/host_settings.h"

enum {
    MAX_SIMULATED_LAUNCHES = 64
};

G_STATIC_ASSERT((int)MESSAGE_MAX_DESCRIPTORS >= (int)CLG_MAX_BUFFERS);

/* A plan on its way through the device, with every buffer in shared memory. */
typedef struct {
    Candidate *candidate;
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
    g_clear_pointer(&stages->candidate->runner, process_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stages, stages_clear)

static bool create_buffers(Stages *stages, GError **error)
{
    const Lab *lab = stages->candidate->lab;
    const clg_plan *plan = stages->plan;
    stages->dataset = dataset_new(lab->reference, lab_problem(lab, 0), false, error);
    if (!stages->dataset ||
        !dataset_generate(stages->dataset, dataset_seed(lab->secret, "simulation", 0), error))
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
    Candidate *candidate = stages->candidate;
    if (stages->steps_done == end)
        return true;
    if (!candidate->runner && !runner_start(candidate))
        return false;
    g_ptr_array_add(candidate->plans, cut_steps(stages, stages->steps_done, end));
    stages->steps_done = end;
    Lap lap;
    const bool ran = runner_prepare(candidate, 1, stages->regions, error) &&
                     runner_lap(candidate, 1, candidate->lab->task->host->seconds, &lap, error);
    g_ptr_array_remove_index(candidate->plans, 1);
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

/* The student knows scratch only by the names of the kernel's parameters. */
static void name_scratch(const Stages *stages, clg_plan *launch)
{
    const clg_step *step = launch->steps;
    const cJSON *kernel =
        bind_find_kernel(json_get(stages->candidate->evidence, "kernels"), step->kernel);
    for (guint i = 0; i < step->argument_count; i++) {
        const clg_argument *argument = &step->arguments[i];
        const char *name =
            json_string(cJSON_GetArrayItem(json_get(kernel, "parameters"), i), "name", "");
        if (argument->kind == CLG_BUFFER && argument->value >= stages->plan->task_buffer_count &&
            *name && strlen(name) < CLG_MAX_LABEL)
            g_strlcpy(launch->buffers[argument->value].name, name, CLG_MAX_LABEL);
    }
}

static bool simulate_launch(const Stages *stages, Process *simulator, guint index,
                            cJSON *simulation, GError **error)
{
    const Candidate *candidate = stages->candidate;
    g_autoptr(clg_plan) part = cut_steps(stages, index, index + 1);
    g_autoptr(Message) request = message_new("simulate_groups");
    request->blob = plan_to_bytes(part);
    cJSON *offsets = json_set(request->json, "offsets", cJSON_CreateArray());
    for (guint i = 0; i < part->buffer_count; i++) {
        request->descriptors[request->descriptor_count++] = stages->regions[i]->descriptor;
        cJSON_AddItemToArray(offsets, cJSON_CreateNumber(stages->regions[i]->offset));
    }
    name_scratch(stages, part);
    if (!simulation_ask(simulator, request, part, lab_problem(candidate->lab, 0), simulation,
                        error))
        return false;
    json_set_number(simulation, "shapes", json_number(simulation, "shapes", 0) + 1);
    return true;
}

static bool has_findings(const cJSON *simulation)
{
    return json_first(json_get(simulation, "findings"));
}

/* The simulator's troubles are noted, and only the device's are an error. */
static bool simulate_launches(Stages *stages, cJSON *simulation, GError **error)
{
    g_autoptr(GError) trouble = NULL;
    g_autoptr(Process) simulator = simulation_hire_for_groups(stages->candidate, &trouble);
    for (guint i = 0; i < stages->plan->step_count && !trouble && !has_findings(simulation) &&
                      json_number(simulation, "shapes", 0) < MAX_SIMULATED_LAUNCHES;
         i++) {
        if (!is_worth_simulating(stages->plan, i))
            continue;
        if (!run_until(stages, i, error))
            return false;
        simulate_launch(stages, simulator, i, simulation, &trouble);
    }
    simulation_note_error(simulation, trouble);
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

cJSON *host_safety_new(void)
{
    cJSON *simulation = cJSON_CreateObject();
    json_set(simulation, "findings", cJSON_CreateArray());
    return simulation;
}

bool host_safety_check(Candidate *candidate, cJSON *simulation)
{
    cJSON *found = json_get(candidate->evidence, "cases")->child;
    g_auto(Stages) stages = {.candidate = candidate, .plan = candidate->plans->pdata[0]};
    g_autoptr(GError) error = NULL;
    if (create_buffers(&stages, &error) && simulate_launches(&stages, simulation, &error) &&
        !has_findings(simulation))
        check_scratch_guards(&stages, found, &error);
    simulation_note_error(simulation, error);
    return !has_findings(simulation) && !json_get(found, "overrun");
}
