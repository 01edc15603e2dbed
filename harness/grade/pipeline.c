#include "grade/pipeline.h"

#include "grade/benchmark.h"
#include "grade/build.h"
#include "grade/device_check.h"
#include "grade/diagnosis.h"
#include "grade/estimating.h"
#include "grade/host_safety.h"
#include "grade/planning.h"
#include "grade/second_opinion.h"
#include "grade/simulation.h"

static bool simulate(Grading *grading)
{
    if (simulation_run(grading))
        return true;
    if (!grading->evidence->fault)
        diagnosis_run(grading);
    return false;
}

/* The virtual GPU has compiled the code, so a device that refuses it has no say. */
static bool finish_build(Grading *grading)
{
    g_clear_pointer(&grading->planner, process_free);
    g_autofree char *refusal = NULL;
    const bool built = build_finish(grading, &refusal);
    if (refusal)
        second_opinion_without_device(grading, refusal);
    worker_pool_release_session(&grading->simulator);
    return built;
}

/* A job that is not to be timed needs no device, unless it is too large to simulate whole. */
static bool simulate_untimed(Grading *grading)
{
    if (!(grading->evidence->is_untimed || grading_lacks_compiler(grading)) ||
        !host_safety_decides(grading))
        return !grading->only_seed;
    if (grading_is_sound(grading))
        estimating_run(grading);
    return false;
}

/* Only the device can show which of a recording's buffers is which, so a refusal ends the job. */
static bool finish_recorded_build(Grading *grading)
{
    g_autofree char *refusal = NULL;
    return build_finish(grading, &refusal) && device_check_start(grading);
}

static bool check_on_device(Grading *grading)
{
    if (device_check_start(grading))
        device_check_cases(grading);
    second_opinion_seek(grading);
    return grading_is_sound(grading);
}

static bool time_on_device(Grading *grading)
{
    if (grading_is_sound(grading) && device_check_start(grading))
        benchmark_measure(grading);
    second_opinion_seek(grading);
    return grading_is_sound(grading);
}

/* What the guard bands have shown stands, since the size is too large to simulate whole. */
static bool time_recorded(Grading *grading)
{
    if (grading_is_sound(grading) && device_check_start(grading))
        benchmark_measure(grading);
    if (!grading_is_sound(grading))
        second_opinion_seek(grading);
    return grading_is_sound(grading);
}

/* A recorded plan has only its own size, which is too large to simulate without the device. */
static const struct {
    bool (*for_planned)(Grading *grading);
    bool (*for_recorded)(Grading *grading);
} stages[] = {
    // clang-format off
    [STAGE_PLAN]              = {planning_run,    NULL},
    [STAGE_COMPILE]           = {build_compile,   build_compile},
    [STAGE_SIMULATE_UNTIMED]  = {NULL,            simulate_untimed},
    [STAGE_START_BUILD]       = {build_start,     build_start},
    [STAGE_SIMULATE]          = {simulate,        NULL},
    [STAGE_ESTIMATE]          = {estimating_run,  NULL},
    [STAGE_FINISH_BUILD]      = {finish_build,    finish_recorded_build},
    [STAGE_CHECK]             = {check_on_device, device_check_recorded},
    [STAGE_SIMULATE_RECORDED] = {NULL,            host_safety_check},
    [STAGE_ESTIMATE_RECORDED] = {NULL,            estimating_run},
    [STAGE_TIME]              = {time_on_device,  time_recorded},
    // clang-format on
};

bool pipeline_run(Grading *grading, Stage last)
{
    for (; !grading->has_ended && grading->next_stage <= (int)last; grading->next_stage++) {
        const Stage stage = grading->next_stage;
        /* A GPU is so slow to open that it cannot wait until the code is known to compile. */
        if (stage == STAGE_COMPILE && last > STAGE_COMPILE && !grading->evidence->is_untimed &&
            grading->context->device->facts.is_gpu)
            session_open_ahead(&grading->runner);
        if (stage == STAGE_COMPILE && last > STAGE_COMPILE)
            build_start_early(grading);
        bool (*run)(Grading *) = grading->job.origin == LAUNCH_RECORDED ? stages[stage].for_recorded
                                                                        : stages[stage].for_planned;
        grading->has_ended = run && !run(grading);
    }
    if (grading->has_ended)
        grading_stop_workers(grading);
    return !grading->has_ended;
}
