#include "judge/stretch.h"

enum {
    FEW_ELEMENTS = 4,
    SEVERAL_ELEMENTS = 8,
};

static const clg_step *first_launch(const clg_plan *plan)
{
    for (const clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (step->kind == CLG_LAUNCH)
            return step;
    return NULL;
}

static double elements_per_item(const clg_plan *plan, const Problem *problem)
{
    const clg_step *launch = first_launch(plan);
    double elements = launch ? problem->n : 0;
    for (int axis = 0; launch && axis < 3; axis++)
        elements /= MAX(launch->global.size[axis], 1);
    return elements;
}

static bool needs_stretching(const Candidate *candidate)
{
    const Lab *lab = candidate->lab;
    const guint timed = lab_benchmark_index(lab);
    for (guint i = lab->checked_count; i < timed; i++)
        if (elements_per_item(candidate->plans->pdata[i], lab_problem(lab, i)) >= FEW_ELEMENTS)
            return false;
    return elements_per_item(candidate->plans->pdata[timed], lab_problem(lab, timed)) >=
           SEVERAL_ELEMENTS;
}

clg_plan *stretch_plan(const Candidate *candidate, PlanSource *source, void *context)
{
    const Lab *lab = candidate->lab;
    if (!needs_stretching(candidate))
        return NULL;
    const guint64 timed_size = lab_problem(lab, lab_benchmark_index(lab))->shape.size[0];
    for (guint64 size = 256; size < 2 * timed_size; size *= 2) {
        guint checked_count = 0;
        g_autoptr(GArray) problems =
            reference_problems(lab->reference, &lab->device->facts, size, &checked_count, NULL);
        const Problem *problem =
            problems ? &g_array_index(problems, Problem, problems->len - 1) : NULL;
        g_autoptr(clg_plan) plan = problem ? source(problem, context) : NULL;
        if (!plan)
            return NULL;
        if (elements_per_item(plan, problem) >= SEVERAL_ELEMENTS) {
            plan->steps[0] = *first_launch(plan);
            plan->step_count = 1;
            return g_steal_pointer(&plan);
        }
    }
    return NULL;
}
