#include "grade/second_opinion.h"

#include "base/text.h"
#include "grade/simulation.h"
#include "timing/lap_runner.h"

enum {
    MAX_TIMED_BYTES = 400 << 20, /* To run the timed size whole. */
    MAX_DETAIL_BYTES = 1000,
    FAR_ELEMENTS = 1 << 19, /* A GPU maps its memory in pages of 2 MiB. */
};

typedef struct {
    const char *kind, *shape, *detail;
    bool has_run; /* The device has run the code, and has seen it misbehave. */
} Trouble;

static Trouble find_trouble(const Grading *grading)
{
    const cJSON *failure = json_get(grading->evidence, "failure");
    const bool crashed = json_string_is(failure, "kind", "crash");
    JSON_FOREACH (found, crashed ? NULL : json_get(grading->evidence, "cases"))
        if (json_get(found, "wrong") || json_get(found, "overrun") ||
            json_get(found, "changed_input"))
            return (Trouble){"wrong", json_string(found, "shape", ""), NULL, true};
    const char *kind = json_string(failure, "kind", NULL);
    if (json_string_is(failure, "kind", "output") || json_get(failure, "stop"))
        return (Trouble){0};
    return (Trouble){kind, json_string(failure, "shape", ""), json_string(failure, "detail", NULL),
                     json_string_is(failure, "stage", "run") && g_strcmp0(kind, "device") != 0};
}

/* Runs every size that the device would have. Gives the worst result, counting a size that is too
 * large only if it is the one in question. */
static Simulated run_all_sizes(Grading *grading, const Trouble *trouble)
{
    const Context *context = grading->context;
    Simulated worst = SIMULATED_RIGHT;
    for (guint i = 0; i < context->problems->len && worst == SIMULATED_RIGHT; i++) {
        const bool is_timed = i == context_benchmark_index(context);
        if ((i >= context->checked_count && !is_timed) || grading_skips(grading, i))
            continue;
        const guint64 seed =
            is_timed ? grading->timed_seed ?: dataset_seed(context->secret, "benchmark", 0)
                     : context_case_seed(context, i, 0);
        const Simulated result =
            is_timed && plan_total_bytes(grading->plans->pdata[i]) > MAX_TIMED_BYTES
                ? SIMULATED_IN_PART
                : simulation_insist(grading, i, seed);
        if (result != SIMULATED_IN_PART ||
            (trouble->has_run && g_str_equal(trouble->shape, context_problem(context, i)->text)))
            worst = result;
    }
    return worst;
}

/* The drivers' known mistakes are all in how they split a kernel at its barriers. */
static bool has_barrier(const Grading *grading)
{
    bool found = false;
    for (guint i = 0; i < grading->device_sources->len; i++) {
        g_autofree char *text = text_from_bytes(grading->device_sources->pdata[i]);
        found |=
            strstr(text, "barrier") || strstr(text, "work_group_") || strstr(text, "sub_group_");
    }
    return found;
}

/* Such a write can spoil any device's output, and one far outside can bring any device down.
 * Whether a nearer one crashes a CPU is chance. Other faults have been charged for already, and
 * what a CPU makes of them says nothing about a GPU. */
static bool stray_write_explains(const Grading *grading, const Trouble *trouble)
{
    JSON_FOREACH (json, json_get(json_get(grading->evidence, "simulation"), "findings")) {
        const Finding finding = finding_from_json(json);
        const bool is_near = finding.is_buffer && finding.index > -FAR_ELEMENTS &&
                             finding.index < finding.length + FAR_ELEMENTS;
        if (finding.writes &&
            (finding.kind == FINDING_OUT_OF_BOUNDS || finding.kind == FINDING_INPUT_WRITTEN) &&
            !(is_near && g_strcmp0(trouble->kind, "crash") == 0))
            return true;
    }
    return false;
}

/* A lap that is too long for a CPU may be short on a GPU, and then it costs nothing. */
static bool is_only_slow_here(const Grading *grading, const Trouble *trouble)
{
    const cJSON *estimate = json_get(grading->evidence, "estimate");
    return g_str_equal(trouble->kind, "timeout") && estimate && !json_flag(estimate, "is_cut") &&
           json_number(estimate, "seconds", 0) < LEAST_LAP_LIMIT_SECONDS;
}

static void seek(Grading *grading, const Trouble *trouble)
{
    cJSON *evidence = grading->evidence;
    g_autoptr(cJSON) note = cJSON_CreateObject();
    g_autofree char *detail = text_shorten(trouble->detail ?: "", MAX_DETAIL_BYTES);
    json_set_string(note, "kind", trouble->kind);
    json_set_string(note, "shape", trouble->shape);
    json_set_string(note, "detail", detail);
    g_autoptr(cJSON) failure = cJSON_DetachItemFromObject(evidence, "failure");
    g_clear_pointer(&grading->runner, process_free);
    Simulated result = run_all_sizes(grading, trouble);
    if (result == SIMULATED_IN_PART && is_only_slow_here(grading, trouble))
        result = SIMULATED_RIGHT;
    g_clear_pointer(&grading->simulator, process_free);
    const bool device_stands =
        trouble->has_run && (result == SIMULATED_WRONG || stray_write_explains(grading, trouble) ||
                             (result == SIMULATED_IN_PART &&
                              (g_str_equal(trouble->kind, "timeout") || !has_barrier(grading))));
    if (device_stands && failure && !json_get(evidence, "failure"))
        json_set(evidence, "failure", g_steal_pointer(&failure));
    if (device_stands)
        return;
    json_set_flag(note, "is_undecided", result == SIMULATED_IN_PART);
    json_set(evidence, "device_trouble", g_steal_pointer(&note));
    json_set_copy(evidence, "cases", grading->simulated_cases);
    cJSON_DeleteItemFromObject(evidence, "timing");
}

void second_opinion_seek(Grading *grading)
{
    const Trouble trouble = find_trouble(grading);
    const bool is_believed = trouble.has_run && (grading->context->device->facts.is_gpu ||
                                                 stray_write_explains(grading, &trouble));
    if (trouble.kind && !is_believed && !json_get(grading->evidence, "fault") &&
        !json_get(json_get(grading->evidence, "simulation"), "obstacle"))
        seek(grading, &trouble);
}

void second_opinion_without_device(Grading *grading, const char *log)
{
    seek(grading, &(Trouble){"build", "", log, false});
}
