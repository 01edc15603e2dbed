#include "grade/build.h"

#include "base/cache.h"
#include "grade/planning.h"

bool build_bind(const Grading *grading, clg_plan *plan, BindNotes *notes)
{
    own_launches_add_shared_memory(&grading->own_launches, plan);
    if (!bind_plan(plan, grading->context->reference->task, &grading->evidence->kernels,
                   grading->job.origin == LAUNCH_DEFAULT, notes))
        return false;
    own_launches_set_grids(&grading->own_launches, plan);
    return true;
}

static bool bind_cases(Grading *grading)
{
    FOR_ITEMS (one, grading->job.cases)
        if (!build_bind(grading, one->plan, &grading->evidence->binding))
            return false;
    return true;
}

bool build_compile(Grading *grading)
{
    Session *simulator = &grading->simulator;
    g_autoptr(GError) error = NULL;
    session_build(simulator, NULL, &error);
    FOR_ITEMS (program, simulator->programs)
        *LIST_ADD(grading->evidence->builds) =
            (BuildResult){.built = program->code, .log = g_strdup(program->log)};
    grading->evidence->simulation.obstacle = g_steal_pointer(&simulator->obstacle);
    grading->evidence->kernels = simulator->kernels;
    simulator->kernels = (Signatures){0};
    if (error || !session_is_built(simulator))
        return error && grading_fail(grading, WHILE_BUILDING, NULL, error);
    /* A recording has already shown how a whole program launches its kernels. */
    grading->evidence->may_launch_otherwise =
        !grading->context->recorder &&
        own_launches_read(&grading->own_launches, &grading->job, &grading->evidence->kernels);
    return bind_cases(grading);
}

/* The device gets the code that the virtual GPU checked. Only tuned.cl may use what one device
 * alone has. */
static void *build_for_device(void *data)
{
    Grading *grading = data;
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    FOR_ITEMS (program, grading->simulator.programs)
        g_ptr_array_add(sources, program->code);
    GError *error = NULL;
    session_build(&grading->runner, grading->is_tuned ? NULL : sources, &error);
    return error;
}

static void *build_as_written(void *data)
{
    GError *error = NULL;
    session_build(&((Grading *)data)->runner, NULL, &error);
    return error;
}

void build_start_early(Grading *grading)
{
    const Context *context = grading->context;
    bool is_likely = context->device->is_pocl && !worker_pool_expects_many(context->pool) &&
                     grading->job.origin != LAUNCH_RECORDED && !grading_lacks_compiler(grading);
    FOR_EACH (const Unit, unit, grading->submission->units)
        is_likely &= !strstr(unit->text->str, "#if");
    if (is_likely)
        grading->building = parallel_start(build_as_written, grading);
}

static bool device_gets_source_as_written(const Grading *grading)
{
    for (guint i = 0; i < grading->job.programs.count; i++)
        if (!g_bytes_equal(grading->job.programs.items[i].source,
                           grading->simulator.programs.items[i].code))
            return false;
    return true;
}

bool build_start(Grading *grading)
{
    if (!grading_lacks_compiler(grading))
        session_open_ahead(&grading->runner);
    if (!device_gets_source_as_written(grading))
        grading_stop_build(grading);
    grading->building = grading->building ?: parallel_start(build_for_device, grading);
    return true;
}

bool build_finish(Grading *grading, char **refusal)
{
    g_autoptr(GError) error = parallel_finish(g_steal_pointer(&grading->building));
    const Session *runner = &grading->runner;
    if (error && error->domain != PROCESS_ERROR)
        return evidence_set_fault(grading->evidence, error->message);
    if (error || !session_is_built(runner)) {
        *refusal = g_strdup(error ? error->message
                                  : runner->programs.items[runner->programs.count - 1].log);
        return false;
    }
    for (guint i = 0; i < runner->programs.count; i++)
        grading->evidence->builds.items[i].device_log = g_strdup(runner->programs.items[i].log);
    return true;
}

bool build_reference(Grading *grading)
{
    if (!planning_run(grading))
        return false;
    g_clear_pointer(&grading->planner, process_free);
    session_open_ahead(&grading->runner);
    g_autoptr(GChecksum) checksum = context_key(grading->context, NULL);
    cache_key_add_text(checksum, grading->submission->sha256);
    const char *key = g_checksum_get_string(checksum);
    g_autoptr(cJSON) kernels = cache_get_json("kernels", key);
    GBytes *code = kernels ? cache_get("binaries", key) : NULL;
    if (code) {
        LIST_ADD(grading->runner.programs)->code = code;
        codec_read(&signatures_codec, kernels, &grading->evidence->kernels);
        return bind_cases(grading);
    }
    g_autofree char *refusal = NULL;
    if (!build_compile(grading) || !build_start(grading) || !build_finish(grading, &refusal))
        return refusal && grading_fail(grading, WHILE_BUILDING, NULL,
                                       &(GError){PROCESS_ERROR, PROCESS_OVER_DEVICE, refusal});
    session_stop(&grading->simulator);
    code = grading->runner.programs.items[0].code;
    g_autoptr(cJSON) built = codec_write(&signatures_codec, &grading->evidence->kernels);
    cache_put("binaries", key, g_bytes_get_data(code, NULL), g_bytes_get_size(code));
    cache_put_json("kernels", key, built);
    return true;
}
