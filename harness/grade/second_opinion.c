#include "grade/second_opinion.h"

#include "base/text.h"
#include "grade/simulation.h"
#include "timing/lap_runner.h"

enum {
    MAX_TIMED_BYTES = 400 << 20, /* To run the timed size whole. */
    FAR_ELEMENTS = 1 << 19,      /* A GPU maps its memory in pages of 2 MiB. */
};

typedef struct {
    DeviceTrouble note;
    bool has_run; /* The device has run the code, and has seen it misbehave. */
} Trouble;

static bool find_trouble(const Evidence *evidence, Trouble *trouble)
{
    const Failure *failure = evidence->failure;
    const bool crashed = failure && failure->kind == FAILURE_CRASH;
    FOR_ITEMS (found, evidence->cases)
        if (!crashed &&
            (found->wrong.count || found->overrun.length || found->changed_input.length)) {
            *trouble = (Trouble){{.kind = TROUBLE_WRONG}, true};
            SET_TEXT(trouble->note.shape, found->shape);
            return true;
        }
    if (!failure || failure->kind == FAILURE_OUTPUT || failure->ending != RUN_FINISHED)
        return false;
    trouble->note.kind = crashed                            ? TROUBLE_CRASH
                         : failure->kind == FAILURE_TIMEOUT ? TROUBLE_TIMEOUT
                                                            : TROUBLE_REFUSED;
    trouble->has_run = failure->moment == WHILE_RUNNING && failure->kind != FAILURE_DEVICE;
    SET_TEXT(trouble->note.shape, failure->shape);
    SET_TEXT(trouble->note.detail, failure->detail);
    return true;
}

/* Runs every size that the device would have. Gives the worst result, counting a size that is too
 * large only if it is the one in question. */
static Simulated run_all_sizes(Grading *grading, const Trouble *trouble)
{
    const Context *context = grading->context;
    const bool lacks_language = g_str_equal(trouble->note.detail, DEVICE_LACKS_LANGUAGE);
    FOR_ITEMS (one, grading->job.cases) {
        const bool is_timed = one->use == CASE_TIMED;
        if (one->use != CASE_CHECKED && !is_timed)
            continue;
        const guint64 seed =
            is_timed ? grading->timed_seed ?: dataset_seed(context->secret, "benchmark", 0)
                     : context_case_seed(context, one, 0);
        const Simulated result =
            is_timed && plan_total_bytes(one->plan) > MAX_TIMED_BYTES ? SIMULATED_IN_PART
            : is_timed && lacks_language ? simulation_probe(grading, one, seed)
                                         : simulation_insist(grading, one, seed);
        if (result == SIMULATED_IN_PART
                ? trouble->has_run && g_str_equal(trouble->note.shape, one->problem.text)
                : result != SIMULATED_RIGHT)
            return result;
    }
    return SIMULATED_RIGHT;
}

/* The drivers' known mistakes are all in how they split a kernel at its barriers. */
static bool has_barrier(const Grading *grading)
{
    bool found = false;
    FOR_ITEMS (program, grading->simulator.programs) {
        g_autofree char *text = text_from_bytes(program->code);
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
    FOR_ITEMS (finding, grading->evidence->simulation.findings) {
        const bool is_near = finding->is_buffer && finding->index > -FAR_ELEMENTS &&
                             finding->index < finding->length + FAR_ELEMENTS;
        if (finding->writes &&
            (finding->kind == FINDING_OUT_OF_BOUNDS || finding->kind == FINDING_INPUT_WRITTEN) &&
            !(is_near && trouble->note.kind == TROUBLE_CRASH))
            return true;
    }
    return false;
}

/* A lap that is too long for a CPU may be short on a GPU, and then it costs nothing. */
static bool is_only_slow_here(const Grading *grading, const Trouble *trouble)
{
    const SpeedEstimate *estimate = grading->evidence->estimate;
    return trouble->note.kind == TROUBLE_TIMEOUT && estimate && !estimate->is_cut &&
           estimate->seconds < LEAST_LAP_LIMIT_SECONDS;
}

static void seek(Grading *grading, Trouble *trouble)
{
    Evidence *evidence = grading->evidence;
    g_autofree Failure *failure = g_steal_pointer(&evidence->failure);
    session_stop(&grading->runner);
    Simulated result = run_all_sizes(grading, trouble);
    if (result == SIMULATED_IN_PART && is_only_slow_here(grading, trouble))
        result = SIMULATED_RIGHT;
    const bool device_stands =
        trouble->has_run && (result == SIMULATED_WRONG || stray_write_explains(grading, trouble) ||
                             (result == SIMULATED_IN_PART &&
                              (trouble->note.kind == TROUBLE_TIMEOUT || !has_barrier(grading))));
    if (device_stands) {
        evidence->failure = evidence->failure ?: g_steal_pointer(&failure);
        return;
    }
    trouble->note.is_undecided = result == SIMULATED_IN_PART;
    evidence->device_trouble = g_memdup2(&trouble->note, sizeof trouble->note);
    simulation_overrule_device(grading);
    g_clear_pointer(&evidence->timing, g_free);
}

void second_opinion_seek(Grading *grading)
{
    const Evidence *evidence = grading->evidence;
    Trouble trouble = {0};
    if (evidence->fault || evidence->device_trouble || evidence->simulation.obstacle ||
        !find_trouble(evidence, &trouble))
        return;
    if (!trouble.has_run ||
        !(grading->context->device->facts.is_gpu || stray_write_explains(grading, &trouble)))
        seek(grading, &trouble);
}

void second_opinion_without_device(Grading *grading, const char *log)
{
    Trouble trouble = {.note.kind = TROUBLE_REFUSED};
    SET_TEXT(trouble.note.detail, log);
    seek(grading, &trouble);
}
