#include "tests/support/scripted_device.h"

#include "base/error.h"

Script script;

static bool describe(WorkerPool *pool G_GNUC_UNUSED, Devices *devices, GError **error G_GNUC_UNUSED)
{
    for (int i = 0; i <= script.extra_devices; i++) {
        Device *device = LIST_ADD(*devices);
        *device = (Device){&scripted_driver,   "Scripted",
                           "scripts",          "1",
                           .index = i,         .languages = 1 << PROGRAM_OPENCL,
                           .facts = *GPU_FACTS};
        device->facts.is_gpu = !script.is_cpu;
        device->facts.compute_units = 1;
    }
    return true;
}

static bool is_marked(const Session *session)
{
    GBytes *source = session->job->programs.items->source;
    return g_strstr_len(g_bytes_get_data(source, NULL), g_bytes_get_size(source), SCRIPTED_MARK);
}

static bool takes(const Session *session, ScriptAction action)
{
    return script.action == action && (script.is_for_all || is_marked(session)) &&
           (!script.times || g_atomic_int_add(&script.taken, 1) < script.times);
}

static bool build(Session *session, const GPtrArray *sources, GError **error G_GNUC_UNUSED)
{
    *LIST_ADD(session->programs) =
        (BuiltProgram){g_strdup("as scripted"),
                       takes(session, SCRIPT_NO_BUILD) ? NULL : g_bytes_ref(sources->pdata[0])};
    return true;
}

static bool succeed(Session *session G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return true;
}

static bool add(Session *session, const DeviceRun *run, RunOutcome *outcome, GError **error)
{
    if (takes(session, SCRIPT_MACHINE_ERROR))
        return error_set(error, ERROR_MACHINE, "as scripted");
    if (takes(session, SCRIPT_PROCESS_ERROR)) {
        g_set_error_literal(error, PROCESS_ERROR, script.code, "as scripted");
        return false;
    }
    const float *a = (float *)run->regions[0]->data, *b = (float *)run->regions[1]->data;
    float *c = (float *)run->regions[2]->data;
    const bool is_wrong = takes(session, SCRIPT_WRONG);
    for (size_t i = 0; i < run->regions[2]->length - is_wrong; i++)
        c[i] = a[i] + b[i];
    script.runs[session->device->index] += is_marked(session);
    outcome->lap.seconds = 0.01 * (1 + (is_marked(session) ? script.extra_time : 0));
    return true;
}

const Driver scripted_driver = {describe, build, succeed, succeed, .run = add};
