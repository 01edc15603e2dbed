#include "device/device.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

static bool matches(const Device *device, const char *wanted)
{
    g_autofree char *description =
        g_strjoin(" ", device->name, device->platform, device->is_pocl ? "POCL" : "", NULL);
    if (g_ascii_strcasecmp(wanted, "gpu") == 0 || g_ascii_strcasecmp(wanted, "cpu") == 0)
        return device->facts.is_gpu == (g_ascii_tolower(*wanted) == 'g');
    return strcasestr(description, wanted);
}

static const Device *first_match(const Devices *devices, const char *wanted)
{
    FOR_ITEMS (device, *devices)
        if (matches(device, wanted))
            return device;
    return NULL;
}

const Device *device_choose(const Devices *devices, const char *wanted, GError **error)
{
    if (devices->count == 0)
        return error_set_null(
            error, ERROR_MACHINE,
            "no OpenCL device was found. Install your GPU's OpenCL driver, or POCL for the "
            "CPU: sudo apt-get install pocl-opencl-icd");
    if (!wanted)
        return first_match(devices, "gpu") ?: first_match(devices, "POCL") ?: devices->items;
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < devices->count; i++)
        g_string_append_printf(names, "%s\"%s\"", i ? ", " : "", devices->items[i].name);
    return first_match(devices, wanted)
               ?: error_set_null(error, ERROR_USAGE,
                                 "no device matches \"%s\"; this machine has %s", wanted,
                                 names->str);
}

const Device *device_twin(const Devices *devices, const Device *device, int number)
{
    FOR_ITEMS (other, *devices) {
        /* A driver that is registered twice lists the same device twice. */
        const bool is_repeat = other != device && other->index <= device->index;
        if (!is_repeat && g_str_equal(other->name, device->name) &&
            g_str_equal(other->platform, device->platform) && number-- == 0)
            return other;
    }
    return NULL;
}

int device_host_cores(const Device *device)
{
    return device->facts.is_gpu ? 1 : MAX(device->facts.compute_units, 1);
}

bool session_build(Session *session, const GPtrArray *sources, GError **error)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    FOR_ITEMS (program, session->job->programs) {
        g_ptr_array_add(own, program->source);
        if (session->device->languages >> program->language & 1)
            continue;
        LIST_ADD(session->programs)->log = g_strdup(DEVICE_LACKS_LANGUAGE);
        return true;
    }
    return session->device->driver->build(session, sources ?: own, error);
}

bool session_is_built(const Session *session)
{
    FOR_ITEMS (program, session->programs)
        if (!program->code)
            return false;
    return session->programs.count == session->job->programs.count;
}

bool session_add_program(Session *session, const Message *reply)
{
    const bool built = json_flag(reply->json, "built");
    *LIST_ADD(session->programs) =
        (BuiltProgram){text_shorten(json_string(reply->json, "log", ""), MESSAGE_MAX_LOG_BYTES),
                       built ? g_bytes_ref(reply->blob) : NULL};
    return built;
}

/* If this fails, it is tried again when the session starts. */
static void *open_quietly(void *data)
{
    Session *session = data;
    session->is_open = session->device->driver->open(session, NULL);
    return NULL;
}

void session_open_ahead(Session *session)
{
    if (!session->opening && !session->is_open)
        session->opening = parallel_start(open_quietly, session);
}

bool session_start(Session *session, GError **error)
{
    const Driver *driver = session->device->driver;
    g_clear_pointer(&session->opening, parallel_finish);
    session->is_open = session->is_open || driver->open(session, error);
    session->is_loaded = session->is_loaded || (session->is_open && driver->load(session, error));
    return session->is_loaded;
}

bool session_prepare(Session *session, const DeviceRun *run, GError **error)
{
    const Driver *driver = session->device->driver;
    return session_start(session, error) &&
           (!driver->prepare || driver->prepare(session, run, error));
}

bool session_run(Session *session, const DeviceRun *run, RunOutcome *outcome, GError **error)
{
    run_outcome_clear(outcome);
    return session_start(session, error) &&
           session->device->driver->run(session, run, outcome, error);
}

void session_stop(Session *session)
{
    g_clear_pointer(&session->opening, parallel_finish);
    g_clear_pointer(&session->worker, process_free);
    session->is_open = session->is_loaded = false;
}

void session_forget_programs(Session *session)
{
    FOR_ITEMS (program, session->programs) {
        g_free(program->log);
        g_clear_pointer(&program->code, g_bytes_unref);
    }
    g_clear_pointer(&session->programs.items, g_free);
    session->programs.count = 0;
}

void session_clear(Session *session)
{
    g_clear_pointer(&session->obstacle, g_free);
    session_stop(session);
    session_forget_programs(session);
    codec_clear(&signatures_codec, &session->kernels);
}

const Codec run_outcome_codec =
    CODEC(RunOutcome, ENUM_FIELD(RunOutcome, ending, RUN_UNSUPPORTED), FIELD(RunOutcome, work),
          NESTED(RunOutcome, stop, STRUCT, finding_codec),
          NESTED(RunOutcome, contended, OPTIONAL, finding_codec),
          NESTED(RunOutcome, findings, LIST, finding_codec), FIELD(RunOutcome, wants_larger),
          FIELD(RunOutcome, depends_on_data), FIELD(RunOutcome, raises_doubt));

void run_outcome_clear(RunOutcome *outcome)
{
    g_clear_pointer(&outcome->printed, g_bytes_unref);
    codec_clear(&run_outcome_codec, outcome);
}
