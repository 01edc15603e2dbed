#include "judge/warps.h"

enum {
    /* With more elements than this to a work-item, even two groups would take too long. */
    MAX_ELEMENTS_PER_ITEM = 64,
};

static const Limits scored_limits = {6, WORKER_MEMORY_BYTES, 1};
static const Limits advice_limits = {0.5, WORKER_MEMORY_BYTES, 1};

static bool can_sample(const Lab *lab, const clg_plan *plan)
{
    const guint64 *global = plan->steps[0].global.size;
    return lab->reference->task->elementwise && plan->step_count == 1 &&
           plan->steps[0].kind == CLG_LAUNCH &&
           (double)global[0] * global[1] * global[2] * MAX_ELEMENTS_PER_ITEM >=
               lab_problem(lab, lab_benchmark_index(lab))->n;
}

static bool ask(Process *simulator, const Message *request, const Limits *limits, cJSON *simulation,
                const char *key)
{
    g_autoptr(Message) reply = process_call(simulator, request, limits, NULL);
    const cJSON *warps = reply ? json_get(reply->json, "warps") : NULL;
    if (warps)
        json_set_copy(simulation, key, warps);
    return warps;
}

void warps_collect(const Candidate *candidate, Process *simulator, cJSON *simulation)
{
    const clg_plan *timed = candidate->plans->pdata[lab_benchmark_index(candidate->lab)];
    const clg_plan *stretched = candidate->stretched;
    g_autoptr(Message) report = message_new("report_warps");
    if (!ask(simulator, report, &scored_limits, simulation, "warps") ||
        (!stretched && !can_sample(candidate->lab, timed)))
        return;
    g_autoptr(Message) sample = message_new("sample_warps");
    sample->blob = plan_to_bytes(stretched ?: timed);
    if (ask(simulator, sample, stretched ? &scored_limits : &advice_limits, simulation,
            "warps_at_size"))
        json_set_flag(simulation, "is_stretched", stretched);
}

cJSON *warps_scaled_work_items(const Candidate *candidate)
{
    const Lab *lab = candidate->lab;
    const guint timed = lab_benchmark_index(lab);
    double scale = 0;
    for (guint i = lab->checked_count; i < timed; i++)
        if (!candidate_skips(candidate, i))
            scale += lab_problem(lab, i)->n / lab_problem(lab, timed)->n;
    cJSON *items = cJSON_CreateObject();
    const clg_plan *plan = candidate->plans->pdata[timed];
    for (const clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const guint64 *global = step->global.size;
        if (step->kind == CLG_LAUNCH)
            json_set_number(items, step->kernel,
                            json_number(items, step->kernel, 0) +
                                scale * global[0] * global[1] * global[2]);
    }
    return items;
}
