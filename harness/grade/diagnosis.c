#include "grade/diagnosis.h"

#include "device/virtual_gpu.h"
#include "grade/build.h"
#include "grade/planning.h"
#include "job/bind.h"

enum {
    WORK_FOR_EACH = 5000000,
    MOST_ELEMENTS = 200000,
    MOST_CASES = 3,
    SQUARE_SIDE = 37,
};

static bool is_right(Grading *grading, const Problem *problem, const clg_plan *plan)
{
    g_autoptr(Dataset) dataset = dataset_new(grading->context->reference, problem, false, NULL);
    if (!dataset ||
        !dataset_generate(dataset, dataset_seed(grading->context->secret, "cause", 0), NULL))
        return false;
    const SimulatorRun run = {plan, problem, dataset->regions, plan->task_buffer_count,
                              .work_limit = WORK_FOR_EACH};
    g_auto(SimulatorOutcome) outcome = {0};
    g_autoptr(cJSON) found = cJSON_CreateObject();
    return simulator_run(grading, &run, &outcome, NULL) && outcome.ending == RUN_FINISHED &&
           dataset_check(dataset, found, NULL) && !json_get(found, "wrong");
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
    JSON_FOREACH (found, grading->simulated_cases) {
        const guint index = json_number(found, "problem", 0);
        const Problem *problem = context_problem(grading->context, index);
        if (!json_get(found, "wrong") || !json_get(found, "problem") ||
            problem->n > MOST_ELEMENTS || !json_string_is(found, "kernel", exchange->kernel) ||
            tried++ >= MOST_CASES)
            continue;
        g_autoptr(clg_plan) plan = plan_with_room(grading->plans->pdata[index]);
        for (clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
            if (step->kind == CLG_LAUNCH)
                apply(exchange, step);
        if (!is_right(grading, problem, plan))
            return false;
    }
    return tried;
}

static cJSON *add_cause(Grading *grading, const char *kind, const char *kernel)
{
    cJSON *cause = json_set(grading->evidence, "cause", cJSON_CreateObject());
    json_set_string(cause, "kind", kind);
    json_set_string(cause, "kernel", kernel);
    return cause;
}

static bool try_arguments(Grading *grading, const clg_step *step)
{
    const cJSON *parameters = json_get(
        bind_find_kernel(json_get(grading->evidence, "kernels"), step->kernel), "parameters");
    for (guint second = 1; second < step->argument_count; second++)
        for (guint first = 0; first < second; first++) {
            if (step->arguments[first].kind != step->arguments[second].kind ||
                !mends(grading, &(Exchange){step->kernel, first, second}))
                continue;
            cJSON *cause = add_cause(grading, "arguments", step->kernel);
            json_set_copy(cause, "first", json_get(cJSON_GetArrayItem(parameters, first), "name"));
            json_set_copy(cause, "second",
                          json_get(cJSON_GetArrayItem(parameters, second), "name"));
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
        rights[i] = plan && build_bind_extra(grading, plan) &&
                    is_right(grading, (Problem *)problems->data, plan);
    }
    return rights[0] && !(rights[1] && rights[2]);
}

void diagnosis_run(Grading *grading)
{
    const cJSON *found = json_first(grading->simulated_cases);
    while (found && !(json_get(found, "wrong") && json_get(found, "problem")))
        found = found->next;
    if (!json_get(found, "kernel") || grading->submission->launch_is_inferred)
        return;
    const guint index = json_number(found, "problem", 0);
    const clg_plan *plan = grading->plans->pdata[index];
    const clg_step *step = plan->steps;
    while (step->kind != CLG_LAUNCH)
        step++;
    const bool has_rows = step->local.size[1] > 1;
    if (has_rows && mends(grading, &(Exchange){step->kernel, 0, 0}))
        add_cause(grading, "dimensions", step->kernel);
    else if (!try_arguments(grading, step) && has_rows &&
             needs_square(grading, context_problem(grading->context, index)))
        add_cause(grading, "square", step->kernel);
}
