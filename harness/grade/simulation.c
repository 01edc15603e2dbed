#include "grade/simulation.h"

#include "device/virtual_gpu.h"
#include "grade/build.h"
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
    DeviceRun run;
    guint64 seed;
    Slice *given;             /* Inputs to use instead of the seed's. */
    Observation *observation; /* May be NULL. */
    guint64 work;
    bool must_finish; /* Within its work, or else the kernel counts as endless. */
    bool wants_larger;
    bool keeps_dataset; /* For the device. */
    CaseResult *found;
} Attempt;

static bool has_findings(const Grading *grading)
{
    return grading->evidence->simulation.findings.count;
}

static Simulated fail(Grading *grading, FailureKind kind, const RunOutcome *outcome)
{
    Failure failure = {WHILE_RUNNING, kind, .ending = outcome->ending, .stop = outcome->stop};
    SET_TEXT(failure.shape, outcome->stop.shape);
    SET_TEXT(failure.kernel, outcome->stop.kernel);
    g_snprintf(failure.detail, sizeof failure.detail, "%d KiB", PROCESS_MAX_OUTPUT_BYTES >> 10);
    g_free(grading->evidence->failure);
    grading->evidence->failure = g_memdup2(&failure, sizeof failure);
    return SIMULATED_STOPPED;
}

static Simulated fault(Grading *grading, const GError *cause)
{
    evidence_set_fault(grading->evidence, cause->message);
    return SIMULATED_STOPPED;
}

Simulated simulation_note(Grading *grading, const DeviceRun *run, RunOutcome *outcome)
{
    g_autoptr(GError) error = NULL;
    if (!session_run(&grading->simulator, run, outcome, &error))
        return fault(grading, error);
    /* What later sizes find would mostly repeat the first, but a tiny one explains little. */
    Simulation *simulation = &grading->evidence->simulation;
    if (outcome->findings.count && grading->found_at < TINY_PROBLEM) {
        g_free(simulation->findings.items);
        simulation->findings = outcome->findings;
        outcome->findings = (Findings){0};
        grading->found_at = run->problem->n;
    }
    switch (outcome->ending) {
    case RUN_FINISHED:
        return SIMULATED_RIGHT;
    case RUN_OVER_WORK:
        return SIMULATED_IN_PART;
    case RUN_UNSUPPORTED:
        g_free(simulation->obstacle);
        simulation->obstacle = g_memdup2(&outcome->stop, sizeof outcome->stop);
        return SIMULATED_STOPPED;
    default:
        return fail(grading, outcome->ending == RUN_OVER_OUTPUT ? FAILURE_OUTPUT : FAILURE_DEVICE,
                    outcome);
    }
}

void observation_clear(Observation *observation)
{
    g_clear_pointer(&observation->printed, g_bytes_unref);
    for (int b = 0; b < CLG_MAX_TASK_BUFFERS; b++)
        g_clear_pointer(&observation->outputs[b], g_free);
}

/* Keeps the first run, or else the first that is wrong. */
static void observe(Observation *observation, const Dataset *dataset, const RunOutcome *outcome,
                    Simulated result)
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
                               RunOutcome *outcome, CaseResult *found)
{
    const Simulated ran = simulation_note(grading, &attempt->run, outcome);
    attempt->work += outcome->work;
    attempt->wants_larger = outcome->wants_larger;
    if (ran == SIMULATED_IN_PART && attempt->run.order == ORDER_FORWARD && attempt->must_finish)
        return fail(grading, FAILURE_TIMEOUT, outcome);
    if (ran != SIMULATED_RIGHT)
        return ran;
    g_autoptr(GError) error = NULL;
    if (!dataset_check(dataset, found, &error))
        return fault(grading, error);
    return found->wrong.count ? SIMULATED_WRONG : SIMULATED_RIGHT;
}

/* Without races, only atomics can make the output depend on the order. */
static Simulated run_other_orders(Grading *grading, Attempt *attempt, Dataset *dataset,
                                  const Finding *contended, Simulated forward)
{
    static const RunOrder orders[] = {ORDER_REVERSED, ORDER_SHUFFLED};
    attempt->run.counts_costs = false;
    for (size_t i = 0; i < G_N_ELEMENTS(orders) && !has_findings(grading); i++) {
        g_auto(RunOutcome) outcome = {0};
        CaseResult found = {0};
        attempt->run.order = orders[i];
        dataset_poison(dataset);
        const Simulated other = run_and_check(grading, attempt, dataset, &outcome, &found);
        observe(attempt->observation, dataset, &outcome, other);
        if (other == SIMULATED_STOPPED)
            return other;
        if (other == forward || other == SIMULATED_IN_PART)
            continue;
        if (!has_findings(grading))
            *LIST_ADD(grading->evidence->simulation.findings) = *contended;
        if (other == SIMULATED_WRONG)
            attempt->found->wrong = found.wrong;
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
    g_auto(RunOutcome) outcome = {0};
    Simulated result = attempt->run.work_limit
                           ? run_and_check(grading, attempt, dataset, &outcome, attempt->found)
                           : SIMULATED_IN_PART;
    observe(attempt->observation, dataset, &outcome, result);
    if (result == SIMULATED_IN_PART) {
        attempt->run.is_sample = true;
        attempt->run.counts_costs = false;
        attempt->run.work_limit = WORK_FOR_SMALL;
        grading->evidence->simulation.sampled++;
        return MAX(result, simulation_note(grading, &attempt->run, &outcome));
    }
    if (result != SIMULATED_STOPPED && outcome.contended)
        result = run_other_orders(grading, attempt, dataset, outcome.contended, result);
    /* The device reports these, with more to say. */
    attempt->found->changed_input = attempt->found->overrun = (BufferElement){0};
    if (attempt->keeps_dataset && result == SIMULATED_RIGHT)
        grading_keep_dataset(grading, g_steal_pointer(&dataset));
    return result;
}

static Attempt attempt_for(const JobCase *one, guint64 seed, guint64 work_limit)
{
    return (Attempt){.run = {one->plan, &one->problem, .work_limit = work_limit}, .seed = seed};
}

/* Keeps the result if it is wrong, or if a device would run the case too. */
static Simulated try_case(Grading *grading, const JobCase *one, Attempt *attempt,
                          bool is_for_device)
{
    CaseResult found = grading_blank_result(one);
    attempt->found = &found;
    const Simulated result = attempt_problem(grading, attempt);
    attempt->found = NULL;
    found.is_right = result == SIMULATED_RIGHT;
    if (result == SIMULATED_WRONG || (found.is_right && is_for_device))
        *LIST_ADD(grading->simulated_cases) = (SimulatedCase){is_for_device ? one : NULL, found};
    return result;
}

Simulated simulation_try(Grading *grading, const JobCase *one, guint64 seed, guint64 work_limit)
{
    Attempt attempt = attempt_for(one, seed, work_limit);
    attempt.run.counts_costs = grading->job.origin == LAUNCH_RECORDED;
    return try_case(grading, one, &attempt, true);
}

CaseResult *simulation_result(const Grading *grading, const JobCase *one)
{
    FOR_ITEMS (simulated, grading->simulated_cases)
        if (simulated->of == one)
            return &simulated->result;
    return NULL;
}

Simulated simulation_insist(Grading *grading, const JobCase *one, guint64 seed)
{
    const CaseResult *known = simulation_result(grading, one);
    if (known)
        return known->is_right ? SIMULATED_RIGHT : SIMULATED_WRONG;
    FOR_ITEMS (too_long, grading->too_long_cases)
        if (*too_long == one)
            return SIMULATED_IN_PART;
    return simulation_try(grading, one, seed, WORK_TO_INSIST);
}

Simulated simulation_probe(Grading *grading, const JobCase *timed, guint64 seed)
{
    if (grading->job.origin != LAUNCH_DEFAULT || grading->context->options.size ||
        has_findings(grading))
        return simulation_insist(grading, timed, seed);
    const DeviceRun probe = {timed->plan, &timed->problem, .work_limit = WORK_FOR_SMALL,
                             .is_sample = true, .is_probe = true};
    g_auto(RunOutcome) outcome = {0};
    const Simulated result = simulation_note(grading, &probe, &outcome);
    const bool is_in_doubt =
        result == SIMULATED_IN_PART || outcome.raises_doubt || has_findings(grading);
    return result != SIMULATED_STOPPED && is_in_doubt ? simulation_insist(grading, timed, seed)
                                                      : result;
}

void simulation_overrule_device(Grading *grading)
{
    grading->evidence->cases.count = 0;
    FOR_ITEMS (simulated, grading->simulated_cases)
        *LIST_ADD(grading->evidence->cases) = simulated->result;
}

Simulated simulation_observe(Grading *grading, Slice *solution, Observation *observation)
{
    const JobCase *one = grading->job.cases.items;
    const bool small = one->problem.n <= SMALL_PROBLEM;
    Attempt attempt = attempt_for(one, 0, small ? WORK_FOR_SMALL : WORK_TO_OBSERVE);
    attempt.must_finish = small;
    attempt.given = solution;
    attempt.observation = observation;
    const Simulated result = try_case(grading, one, &attempt, true);
    simulation_overrule_device(grading);
    return result;
}

static bool has_case(const Grading *grading, bool is_right)
{
    FOR_ITEMS (simulated, grading->simulated_cases)
        if (simulated->result.is_right == is_right)
            return true;
    return false;
}

/* The checked cases and then the simulated ones. Gives the largest that was run whole, or a
 * negative number if it had to stop. */
static double run_listed_shapes(Grading *grading)
{
    guint64 work_left = WORK_FOR_ALL_LARGER;
    double largest = 0;
    for (const JobCase *one = grading->job.cases.items; one->use < CASE_MODELLED; one++) {
        const bool is_checked = one->use == CASE_CHECKED;
        const bool small = !is_checked || one->problem.n <= SMALL_PROBLEM;
        /* With no device to check it, a case that was cut short would only be run again. */
        const bool insists = !small && grading_lacks_compiler(grading) && !has_case(grading, false);
        Attempt attempt = attempt_for(one, context_case_seed(grading->context, one, 0),
                                      small     ? WORK_FOR_SMALL
                                      : insists ? WORK_TO_INSIST
                                                : work_left);
        attempt.given = solved_cases_get(grading->context->solved, one, attempt.seed);
        attempt.run.counts_costs = !is_checked;
        attempt.must_finish = small;
        attempt.keeps_dataset = is_checked;
        const Simulated result = try_case(grading, one, &attempt, is_checked);
        if (result == SIMULATED_STOPPED)
            return -1;
        if (insists && result == SIMULATED_IN_PART)
            *LIST_ADD(grading->too_long_cases) = one;
        work_left -= small ? 0 : MIN(attempt.work, work_left);
        largest = result == SIMULATED_IN_PART ? largest : MAX(largest, one->problem.n);
    }
    return largest;
}

/* Tries ever larger sizes, while the sample shows that they take the code further. */
static bool grow(Grading *grading, double largest)
{
    const Context *context = grading->context;
    const guint64 model_size = job_case(&grading->job, CASE_MODELLED)->problem.shape.size[0];
    guint64 work_left = WORK_FOR_GROWING;
    bool wants_larger = true;
    for (guint64 size = 67; wants_larger && work_left && size < model_size; size += size / 2 + 1) {
        Problem problem;
        if (!reference_timed_problem(context->reference, GPU_FACTS, size, &problem, NULL))
            break;
        if (problem.n < GROWTH * largest)
            continue;
        g_autoptr(clg_plan) plan = planning_extra(grading, &problem);
        if (!plan || plan_total_bytes(plan) > MAX_GROWN_BYTES || !build_bind(grading, plan, NULL))
            break;
        const JobCase grown = {CASE_SIMULATED, problem, plan, 0};
        Attempt attempt =
            attempt_for(&grown, dataset_seed(context->secret, "grown", size), work_left);
        const Simulated result = try_case(grading, &grown, &attempt, false);
        if (result == SIMULATED_STOPPED)
            return false;
        wants_larger = attempt.wants_larger && result == SIMULATED_RIGHT && !has_findings(grading);
        work_left -= MIN(attempt.work, work_left);
        largest = problem.n;
    }
    return true;
}

/* The size that a GPU times, whose inputs would take too long to make; and the size of --size. */
static bool run_large_sizes(Grading *grading, double largest)
{
    const Context *context = grading->context;
    const JobCase *modelled = job_case(&grading->job, CASE_MODELLED),
                  *timed = job_case(&grading->job, CASE_TIMED);
    const DeviceRun sample = {modelled->plan, &modelled->problem, .work_limit = WORK_FOR_SMALL,
                              .is_sample = true, .counts_costs = true};
    g_auto(RunOutcome) outcome = {0};
    if (simulation_note(grading, &sample, &outcome) == SIMULATED_STOPPED)
        return false;
    grading->ignores_data = !outcome.depends_on_data;
    if (has_findings(grading) || has_case(grading, false))
        return true;
    Attempt requested =
        attempt_for(timed, dataset_seed(context->secret, "benchmark", 0), WORK_FOR_ALL_LARGER);
    if (plan_total_bytes(requested.run.plan) > MAX_GROWN_BYTES)
        requested.run.work_limit = 0;
    return (!outcome.wants_larger || grow(grading, largest)) &&
           (!context->options.size ||
            try_case(grading, timed, &requested, false) != SIMULATED_STOPPED);
}

/* For a wrong kernel, whose partial credit rests on being right somewhere, and not by luck. */
static void confirm_right_cases(Grading *grading)
{
    const Context *context = grading->context;
    for (const JobCase *one = grading->job.cases.items; one->use == CASE_CHECKED; one++) {
        if (!simulation_result(grading, one) && has_case(grading, true))
            continue;
        Simulated result = simulation_insist(grading, one, context_case_seed(context, one, 0));
        for (guint round = 1;
             result == SIMULATED_RIGHT && round < context_convincing_rounds(context, one);
             round++) {
            Attempt attempt =
                attempt_for(one, context_case_seed(context, one, round), WORK_FOR_GROWING);
            attempt.found = simulation_result(grading, one);
            result = attempt_problem(grading, &attempt);
            attempt.found->is_right = result != SIMULATED_WRONG;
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

static double elements_per_item(const JobCase *one)
{
    for (const clg_step *step = one->plan->steps; step < one->plan->steps + one->plan->step_count;
         step++)
        if (step->kind == CLG_LAUNCH)
            return one->problem.n / launched_items(step);
    return 0;
}

static void add_work_items(Simulation *simulation, const char *kernel, double count)
{
    LaunchedItems *items = NULL;
    FOR_ITEMS (known, simulation->work_items)
        items = g_str_equal(known->kernel, kernel) ? known : items;
    items = items ?: LIST_ADD(simulation->work_items);
    SET_TEXT(items->kernel, kernel);
    items->count += count;
}

/* A grid that stops growing gives each work-item one element at the simulated sizes and many at
 * real ones, so its counts there say little. */
static void compare_grids(const Job *job, Simulation *simulation)
{
    const JobCase *modelled = job_case(job, CASE_MODELLED);
    double scale = 0, most_elements = 0;
    FOR_ITEMS (one, job->cases)
        if (one->use == CASE_SIMULATED) {
            scale += one->problem.n / modelled->problem.n;
            most_elements = MAX(most_elements, elements_per_item(one));
        }
    simulation->is_stretched = most_elements < FEW_ELEMENTS && job->origin == LAUNCH_FILE &&
                               elements_per_item(modelled) >= SEVERAL_ELEMENTS;
    const clg_plan *plan = modelled->plan;
    for (const clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (step->kind == CLG_LAUNCH)
            add_work_items(simulation, step->kernel, scale * launched_items(step));
}

bool simulation_run(Grading *grading)
{
    Evidence *evidence = grading->evidence;
    compare_grids(&grading->job, &evidence->simulation);
    const double largest = run_listed_shapes(grading);
    g_autoptr(GError) error = NULL;
    if (largest >= 0 && run_large_sizes(grading, largest) &&
        !(evidence->simulation.summary = virtual_gpu_summarise(&grading->simulator, &error)))
        fault(grading, error);
    if (evidence->fault || (!has_case(grading, false) && !evidence->failure))
        return !evidence->fault;
    if (!evidence->failure)
        confirm_right_cases(grading);
    simulation_overrule_device(grading);
    return false;
}
