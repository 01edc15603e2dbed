#include "grade/simulation.h"

#include "grade/build.h"
#include "grade/diagnosis.h"
#include "grade/planning.h"

/* Work is counted in instructions of one warp, each of which takes a few nanoseconds. */
enum {
    TINY_PROBLEM = 100, /* The product of its sizes. */
    SMALL_PROBLEM = 8192,
    WORK_FOR_SMALL = 150000000,
    WORK_FOR_ALL_LARGER = 60000000,
    WORK_FOR_GROWING = 120000000,
    WORK_TO_OBSERVE = 300000000,
    WORK_TO_INSIST = 1500000000,
    MAX_GROWN_BYTES = 128 << 20,
    GROWTH = 3,
    FEW_ELEMENTS = 4,
    SEVERAL_ELEMENTS = 8,
};

/* One problem on its way through the virtual GPU. */
typedef struct {
    SimulatorRun run;
    guint64 seed;
    Slice *given;             /* Inputs to use instead of the seed's. */
    Observation *observation; /* May be NULL. */
    guint64 work;
    bool must_finish; /* Within its work, or else the kernel counts as endless. */
    bool wants_larger;
    cJSON *found; /* Its case. */
} Attempt;

static cJSON *simulation_of(const Grading *grading)
{
    return json_get(grading->evidence, "simulation");
}

cJSON *simulation_begin(Grading *grading)
{
    cJSON *simulation = json_set(grading->evidence, "simulation", cJSON_CreateObject());
    json_set(simulation, "findings", cJSON_CreateArray());
    return simulation;
}

bool simulation_has_findings(const Grading *grading)
{
    return json_first(json_get(simulation_of(grading), "findings"));
}

static void count_one_more(const Grading *grading, const char *key)
{
    json_set_number(simulation_of(grading), key, json_number(simulation_of(grading), key, 0) + 1);
}

static Simulated fail(Grading *grading, const char *kind, const SimulatorOutcome *outcome)
{
    cJSON *failure = json_set(grading->evidence, "failure", cJSON_CreateObject());
    json_set_string(failure, "stage", "run");
    json_set_string(failure, "kind", kind);
    json_set_string(failure, "shape", outcome->stop.shape);
    json_set_string(failure, "kernel", outcome->stop.kernel);
    json_set_printf(failure, "detail", "%d KiB", PROCESS_MAX_OUTPUT_BYTES >> 10);
    json_set_number(failure, "ending", outcome->ending);
    json_set(failure, "stop", finding_to_json(&outcome->stop));
    return SIMULATED_STOPPED;
}

static Simulated fault(Grading *grading, const GError *cause)
{
    json_set_string(grading->evidence, "fault", cause->message);
    return SIMULATED_STOPPED;
}

Simulated simulation_note(Grading *grading, const SimulatorRun *run, SimulatorOutcome *outcome)
{
    g_autoptr(GError) error = NULL;
    if (!simulator_run(grading, run, outcome, &error))
        return fault(grading, error);
    /* What later sizes find would mostly repeat the first, but a tiny one explains little. */
    cJSON *simulation = simulation_of(grading);
    const bool is_first =
        outcome->findings->len && json_number(simulation, "found_at", 0) < TINY_PROBLEM;
    if (is_first) {
        json_set(simulation, "findings", cJSON_CreateArray());
        json_set_number(simulation, "found_at", run->problem->n);
    }
    for (guint i = 0; is_first && i < outcome->findings->len; i++)
        cJSON_AddItemToArray(json_get(simulation_of(grading), "findings"),
                             finding_to_json(&g_array_index(outcome->findings, Finding, i)));
    switch (outcome->ending) {
    case RUN_FINISHED:
        return SIMULATED_RIGHT;
    case RUN_OVER_WORK:
        return SIMULATED_IN_PART;
    case RUN_UNSUPPORTED:
        json_set(simulation_of(grading), "obstacle", finding_to_json(&outcome->stop));
        return SIMULATED_STOPPED;
    default:
        return fail(grading, outcome->ending == RUN_OVER_OUTPUT ? "output" : "device", outcome);
    }
}

void observation_clear(Observation *observation)
{
    g_clear_pointer(&observation->printed, g_bytes_unref);
    for (int b = 0; b < CLG_MAX_TASK_BUFFERS; b++)
        g_clear_pointer(&observation->outputs[b], g_free);
}

/* Keeps the first run, or else the first that is wrong. */
static void observe(Observation *observation, const Dataset *dataset,
                    const SimulatorOutcome *outcome, Simulated result)
{
    const bool is_wrong = result == SIMULATED_WRONG;
    if (!observation || !outcome->printed ||
        (observation->printed && (observation->is_wrong || !is_wrong)))
        return;
    observation_clear(observation);
    observation->printed = g_bytes_ref(outcome->printed);
    observation->is_wrong = is_wrong;
    FOR_BUFFERS (b, &dataset->subject)
        if (result <= SIMULATED_WRONG && !subject_is_input(&dataset->subject, b))
            observation->outputs[b] =
                g_memdup2(dataset->regions[b]->data, dataset->regions[b]->length * sizeof(guint32));
}

static Simulated run_and_check(Grading *grading, Attempt *attempt, Dataset *dataset,
                               SimulatorOutcome *outcome, cJSON *found)
{
    const Problem *problem = attempt->run.problem;
    const Simulated ran = simulation_note(grading, &attempt->run, outcome);
    attempt->work += outcome->work;
    attempt->wants_larger = outcome->wants_larger;
    if (ran == SIMULATED_IN_PART && attempt->run.order == ORDER_FORWARD && attempt->must_finish)
        return fail(grading, "timeout", outcome);
    /* A launch read from a host program need not fit the shapes that are only simulated. */
    if (ran != SIMULATED_RIGHT || (problem->is_for_host_code && attempt->run.counts_costs))
        return ran;
    g_autoptr(GError) error = NULL;
    if (!dataset_check(dataset, found, &error))
        return fault(grading, error);
    return json_get(found, "wrong") ? SIMULATED_WRONG : SIMULATED_RIGHT;
}

/* Without races, only atomics can make the output depend on the order. */
static Simulated run_other_orders(Grading *grading, Attempt *attempt, Dataset *dataset,
                                  const Finding *contended, Simulated forward)
{
    static const RunOrder orders[] = {ORDER_REVERSED, ORDER_SHUFFLED};
    attempt->run.counts_costs = false;
    for (size_t i = 0; i < G_N_ELEMENTS(orders) && !simulation_has_findings(grading); i++) {
        g_auto(SimulatorOutcome) outcome = {0};
        g_autoptr(cJSON) found = cJSON_CreateObject();
        attempt->run.order = orders[i];
        dataset_poison(dataset);
        const Simulated other = run_and_check(grading, attempt, dataset, &outcome, found);
        observe(attempt->observation, dataset, &outcome, other);
        if (other == SIMULATED_STOPPED)
            return other;
        if (other == forward || other == SIMULATED_IN_PART)
            continue;
        if (!simulation_has_findings(grading))
            cJSON_AddItemToArray(json_get(simulation_of(grading), "findings"),
                                 finding_to_json(contended));
        if (other == SIMULATED_WRONG)
            json_set_copy(attempt->found, "wrong", json_get(found, "wrong"));
        return SIMULATED_WRONG;
    }
    return forward;
}

/* One that is too long to run whole has a sample of its groups checked. */
static Simulated attempt_problem(Grading *grading, Attempt *attempt)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Dataset) dataset =
        dataset_new(grading->context->reference, attempt->run.problem, false, &error);
    if (!dataset || (!attempt->given && !dataset_generate(dataset, attempt->seed, &error)))
        return fault(grading, error);
    if (attempt->given)
        dataset_load(dataset, attempt->given);
    attempt->run.regions = dataset->regions;
    attempt->run.region_count = attempt->run.plan->task_buffer_count;
    g_auto(SimulatorOutcome) outcome = {0};
    Simulated result = attempt->run.work_limit
                           ? run_and_check(grading, attempt, dataset, &outcome, attempt->found)
                           : SIMULATED_IN_PART;
    observe(attempt->observation, dataset, &outcome, result);
    if (result == SIMULATED_IN_PART) {
        attempt->run.is_sample = true;
        attempt->run.counts_costs = false;
        attempt->run.work_limit = WORK_FOR_SMALL;
        count_one_more(grading, "sampled");
        return MAX(result, simulation_note(grading, &attempt->run, &outcome));
    }
    if (result != SIMULATED_STOPPED && outcome.is_contended &&
        !attempt->run.problem->is_for_host_code)
        result = run_other_orders(grading, attempt, dataset, &outcome.contended, result);
    if (result != SIMULATED_STOPPED)
        count_one_more(grading, "shapes");
    return result;
}

/* The device reports these, with more to say. */
static void forget_side_effects(cJSON *found)
{
    cJSON_DeleteItemFromObject(found, "changed_input");
    cJSON_DeleteItemFromObject(found, "overrun");
}

static Simulated try_case(Grading *grading, Attempt *attempt, bool counts_if_right)
{
    g_autoptr(cJSON) found = attempt->found =
        grading_new_case(attempt->run.problem, attempt->run.plan);
    const Simulated result = attempt_problem(grading, attempt);
    forget_side_effects(found);
    json_set_flag(found, "right", result == SIMULATED_RIGHT);
    if (result == SIMULATED_WRONG || (result == SIMULATED_RIGHT && counts_if_right))
        cJSON_AddItemToArray(grading->simulated_cases, g_steal_pointer(&found));
    return result;
}

static Attempt attempt_for(const Grading *grading, guint index, guint64 seed, guint64 work_limit)
{
    return (Attempt){.run = {.plan = grading->plans->pdata[index],
                             .problem = context_problem(grading->context, index),
                             .work_limit = work_limit},
                     .seed = seed};
}

Simulated simulation_try(Grading *grading, guint problem, guint64 seed, guint64 work_limit)
{
    Attempt attempt = attempt_for(grading, problem, seed, work_limit);
    attempt.run.counts_costs = grading->binds_by_position;
    return try_case(grading, &attempt, true);
}

Simulated simulation_observe(Grading *grading, Slice *solution, Observation *observation)
{
    const bool small = context_problem(grading->context, 0)->n <= SMALL_PROBLEM;
    Attempt attempt = attempt_for(grading, 0, 0, small ? WORK_FOR_SMALL : WORK_TO_OBSERVE);
    attempt.must_finish = small;
    attempt.given = solution;
    attempt.observation = observation;
    simulation_begin(grading);
    const Simulated result = try_case(grading, &attempt, true);
    json_set_copy(grading->evidence, "cases", grading->simulated_cases);
    return result;
}

static cJSON *find_case(const Grading *grading, guint problem)
{
    JSON_FOREACH (found, grading->simulated_cases)
        if (json_number(found, "problem", -1) == problem)
            return (cJSON *)found;
    return NULL;
}

static void number_last_case(Grading *grading, Simulated result, guint problem)
{
    if (result <= SIMULATED_WRONG)
        json_set_number(grading->simulated_cases->child->prev, "problem", problem);
}

Simulated simulation_insist(Grading *grading, guint problem, guint64 seed)
{
    const cJSON *known = find_case(grading, problem);
    if (known)
        return json_flag(known, "right") ? SIMULATED_RIGHT : SIMULATED_WRONG;
    const Simulated result = simulation_try(grading, problem, seed, WORK_TO_INSIST);
    number_last_case(grading, result, problem);
    return result;
}

/* The checked shapes and then the simulated ones. Gives the largest that was run whole, or a
 * negative number if it had to stop. */
static double run_listed_shapes(Grading *grading)
{
    const Context *context = grading->context;
    guint64 work_left = WORK_FOR_ALL_LARGER;
    double largest = 0;
    for (guint i = 0; i < context->model_index; i++) {
        if (grading_skips(grading, i))
            continue;
        const bool is_checked = i < context->checked_count;
        const bool small = !is_checked || context_problem(context, i)->n <= SMALL_PROBLEM;
        Attempt attempt = attempt_for(grading, i, context_case_seed(context, i, 0),
                                      small ? WORK_FOR_SMALL : work_left);
        attempt.run.counts_costs = !is_checked;
        attempt.must_finish = small;
        const Simulated result = try_case(grading, &attempt, is_checked);
        if (result == SIMULATED_STOPPED)
            return -1;
        if (is_checked)
            number_last_case(grading, result, i);
        work_left -= small ? 0 : MIN(attempt.work, work_left);
        largest = result == SIMULATED_IN_PART ? largest : MAX(largest, attempt.run.problem->n);
    }
    return largest;
}

static bool has_case(const Grading *grading, bool is_right)
{
    JSON_FOREACH (found, grading->simulated_cases)
        if (json_flag(found, "right") == is_right)
            return true;
    return false;
}

/* Tries ever larger sizes, while the sample shows that they take the code further. */
static bool grow(Grading *grading, double largest)
{
    const Context *context = grading->context;
    const guint64 model_size = context_problem(context, context->model_index)->shape.size[0];
    guint64 work_left = WORK_FOR_GROWING;
    bool wants_larger = !grading->submission->launch_is_inferred;
    for (guint64 size = 67; wants_larger && work_left && size < model_size; size += size / 2 + 1) {
        Problem problem;
        if (!reference_timed_problem(context->reference, GPU_FACTS, size, &problem, NULL))
            break;
        if (problem.n < GROWTH * largest)
            continue;
        g_autoptr(clg_plan) plan = planning_extra(grading, &problem);
        if (!plan || plan_total_bytes(plan) > MAX_GROWN_BYTES || !build_bind_extra(grading, plan))
            break;
        Attempt attempt = {.run = {.plan = plan, .problem = &problem, .work_limit = work_left},
                           .seed = dataset_seed(context->secret, "grown", size)};
        const Simulated result = try_case(grading, &attempt, false);
        if (result == SIMULATED_STOPPED)
            return false;
        wants_larger =
            attempt.wants_larger && result == SIMULATED_RIGHT && !simulation_has_findings(grading);
        work_left -= MIN(attempt.work, work_left);
        largest = problem.n;
    }
    return true;
}

/* The size that a GPU times, whose inputs would take too long to make; and the size of --size. */
static bool run_large_sizes(Grading *grading, double largest)
{
    const Context *context = grading->context;
    const SimulatorRun sample = {.plan = grading->plans->pdata[context->model_index],
                                 .problem = context_problem(context, context->model_index),
                                 .work_limit = WORK_FOR_SMALL,
                                 .is_sample = true,
                                 .counts_costs = true};
    g_auto(SimulatorOutcome) outcome = {0};
    if (simulation_note(grading, &sample, &outcome) == SIMULATED_STOPPED)
        return false;
    json_set_flag(simulation_of(grading), "ignores_data", !outcome.depends_on_data);
    if (simulation_has_findings(grading) || has_case(grading, false))
        return true;
    Attempt requested =
        attempt_for(grading, context_benchmark_index(context),
                    dataset_seed(context->secret, "benchmark", 0), WORK_FOR_ALL_LARGER);
    if (plan_total_bytes(requested.run.plan) > MAX_GROWN_BYTES)
        requested.run.work_limit = 0;
    return (!outcome.wants_larger || grow(grading, largest)) &&
           (!context->has_requested_size ||
            try_case(grading, &requested, false) != SIMULATED_STOPPED);
}

/* For a wrong kernel, whose partial credit rests on being right somewhere, and not by luck. */
static void confirm_right_cases(Grading *grading)
{
    const Context *context = grading->context;
    for (guint i = 0; i < context->checked_count; i++) {
        if (grading_skips(grading, i) || (!find_case(grading, i) && has_case(grading, true)))
            continue;
        Simulated result = simulation_insist(grading, i, context_case_seed(context, i, 0));
        for (guint round = 1;
             result == SIMULATED_RIGHT && round < context_convincing_rounds(context, i); round++) {
            Attempt attempt =
                attempt_for(grading, i, context_case_seed(context, i, round), WORK_FOR_GROWING);
            attempt.found = find_case(grading, i);
            result = attempt_problem(grading, &attempt);
            forget_side_effects(attempt.found);
            json_set_flag(attempt.found, "right", result != SIMULATED_WRONG);
        }
        if (result >= SIMULATED_IN_PART)
            return;
    }
}

static double launched_items(const clg_step *step)
{
    const guint64 *global = step->global.size;
    return step->kind == CLG_LAUNCH ? (double)global[0] * global[1] * global[2] : 0;
}

static double elements_per_item(const Grading *grading, guint problem)
{
    const clg_plan *plan = grading->plans->pdata[problem];
    for (const clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (step->kind == CLG_LAUNCH)
            return context_problem(grading->context, problem)->n / launched_items(step);
    return 0;
}

/* A grid that stops growing gives each work-item one element at the simulated sizes and many at
 * real ones, so its counts there say little. */
static void compare_grids(Grading *grading)
{
    const Context *context = grading->context;
    double scale = 0, most_elements = 0;
    for (guint i = context->checked_count; i < context->model_index; i++) {
        scale += grading_skips(grading, i) ? 0
                                           : context_problem(context, i)->n /
                                                 context_problem(context, context->model_index)->n;
        most_elements = MAX(most_elements, elements_per_item(grading, i));
    }
    json_set_flag(simulation_of(grading), "is_stretched",
                  most_elements < FEW_ELEMENTS && grading->planner &&
                      elements_per_item(grading, context->model_index) >= SEVERAL_ELEMENTS);
    cJSON *items = json_set(grading->evidence, "work_items", cJSON_CreateObject());
    const clg_plan *plan = grading->plans->pdata[context->model_index];
    for (const clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (step->kind == CLG_LAUNCH)
            json_set_number(items, step->kernel,
                            json_number(items, step->kernel, 0) + scale * launched_items(step));
}

bool simulation_run(Grading *grading)
{
    cJSON *simulation = simulation_begin(grading);
    compare_grids(grading);
    const double largest = run_listed_shapes(grading);
    g_autoptr(GError) error = NULL;
    if (largest >= 0 && run_large_sizes(grading, largest) &&
        !simulator_summarise(grading, simulation, &error))
        fault(grading, error);
    const bool has_failed = has_case(grading, false) || json_get(grading->evidence, "failure");
    if (has_failed && !json_get(grading->evidence, "failure"))
        confirm_right_cases(grading);
    if (has_case(grading, false) && !json_get(grading->evidence, "fault"))
        diagnosis_run(grading);
    if (has_failed)
        json_set_copy(grading->evidence, "cases", grading->simulated_cases);
    return !has_failed && !json_get(grading->evidence, "fault");
}
