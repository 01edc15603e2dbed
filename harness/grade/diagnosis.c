#include "grade/diagnosis.h"

#include "grade/build.h"
#include "grade/planning.h"
#include "grade/simulation.h"

enum {
    WORK_FOR_EACH = 5000000,
    MOST_ELEMENTS = 200000,
    MOST_CASES = 3,
    SQUARE_SIDE = 37,
};

static bool is_right(Grading *grading, const Problem *problem, const clg_plan *plan)
{
    const Context *context = grading->context;
    g_autoptr(GError) error = NULL;
    g_autoptr(Dataset) dataset = dataset_new(context->reference, problem, false, &error);
    g_auto(RunOutcome) outcome = {0};
    CaseResult found = {0};
    const bool finished =
        dataset && dataset_generate(dataset, dataset_seed(context->secret, "cause", 0), &error) &&
        session_run(&grading->simulator,
                    &(DeviceRun){plan, problem, dataset->regions, .work_limit = WORK_FOR_EACH},
                    &outcome, &error) &&
        outcome.ending == RUN_FINISHED && dataset_check(dataset, &found, &error);
    grading->evidence->is_provisional |= error != NULL;
    return finished && !found.wrong.count;
}

/* With first and second both zero, the dimensions are exchanged instead of two arguments. */
typedef struct {
    const char *kernel;
    guint first, second;
} Exchange;

static void apply(const Exchange *exchange, clg_step *step)
{
    const clg_step given = *step;
    step->arguments[exchange->first].value = given.arguments[exchange->second].value;
    step->arguments[exchange->second].value = given.arguments[exchange->first].value;
    for (int axis = 0; !exchange->second && axis < 2; axis++)
        step->global.size[axis] =
            clg_pieces(given.global.size[!axis], given.local.size[axis]) * given.local.size[axis];
}

/* Whether it mends the first few wrong cases. */
static bool mends(Grading *grading, const Exchange *exchange)
{
    int tried = 0;
    FOR_ITEMS (one, grading->job.cases) {
        const CaseResult *found = simulation_result(grading, one);
        if (!found || found->is_right || one->problem.n > MOST_ELEMENTS ||
            !g_str_equal(found->kernel, exchange->kernel) || tried++ >= MOST_CASES)
            continue;
        g_autoptr(clg_plan) plan = plan_with_room(one->plan);
        for (clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
            if (step->kind == CLG_LAUNCH)
                apply(exchange, step);
        if (!is_right(grading, &one->problem, plan))
            return false;
    }
    return tried;
}

static WrongCause *add_cause(Grading *grading, CauseKind kind, const char *kernel)
{
    WrongCause *cause = grading->evidence->cause =
        g_memdup2(&(WrongCause){.kind = kind}, sizeof *cause);
    SET_TEXT(cause->kernel, kernel);
    return cause;
}

static bool try_arguments(Grading *grading, const clg_step *step)
{
    const KernelParameter *parameters =
        bind_find_kernel(&grading->evidence->kernels, step->kernel)->parameters.items;
    for (guint second = 1; second < step->argument_count; second++)
        for (guint first = 0; first < second; first++) {
            if (step->arguments[first].kind != step->arguments[second].kind ||
                !mends(grading, &(Exchange){step->kernel, first, second}))
                continue;
            WrongCause *cause = add_cause(grading, CAUSE_ARGUMENTS, step->kernel);
            SET_TEXT(cause->first, parameters[first].name);
            SET_TEXT(cause->second, parameters[second].name);
            return true;
        }
    return false;
}

/* Whether it is right with equal sizes, but not once the first is a little larger or smaller. */
static bool needs_square(Grading *grading, const Problem *wrong)
{
    const Context *context = grading->context;
    static const int changes[] = {0, -2, 2};
    bool rights[G_N_ELEMENTS(changes)];
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        clg_shape shape = wrong->shape;
        shape.size[0] = SQUARE_SIDE + changes[i];
        for (int axis = 1; axis < CLG_MAX_SIZES && context->reference->task->size_names[axis];
             axis++)
            shape.size[axis] = SQUARE_SIDE;
        g_autoptr(GArray) problems =
            reference_one_problem(context->reference, GPU_FACTS, &shape, NULL);
        g_autoptr(clg_plan) plan =
            problems ? planning_extra(grading, (Problem *)problems->data) : NULL;
        rights[i] = plan && build_bind(grading, plan, NULL) &&
                    is_right(grading, (Problem *)problems->data, plan);
    }
    return !grading->evidence->is_provisional && rights[0] && !(rights[1] && rights[2]);
}

void diagnosis_run(Grading *grading)
{
    const JobCase *wrong = NULL;
    FOR_ITEMS (one, grading->job.cases)
        if (!wrong && simulation_result(grading, one) && !simulation_result(grading, one)->is_right)
            wrong = one;
    if (!wrong || !*simulation_result(grading, wrong)->kernel)
        return;
    const clg_step *step = wrong->plan->steps;
    while (step->kind != CLG_LAUNCH)
        step++;
    const bool has_rows = step->local.size[1] > 1;
    if (has_rows && mends(grading, &(Exchange){step->kernel, 0, 0}))
        add_cause(grading, CAUSE_DIMENSIONS, step->kernel);
    else if (!try_arguments(grading, step) && has_rows && needs_square(grading, &wrong->problem))
        add_cause(grading, CAUSE_SQUARE, step->kernel);
}
