#include "device/opencl.h"

#include "base/error.h"
#include "base/text.h"
#include "device/listing.h"
#include "device/worker_pool.h"

enum {
    MAX_LISTING_BYTES = 8 << 20,
    PREPARE_SECONDS = 10,
};

/* The worker has filled in what the driver says. */
static void complete_device(Device *device)
{
    const bool is_gpu = device->facts.is_gpu;
    device->driver = &opencl_driver;
    device->is_pocl = !is_gpu && g_str_equal(device->platform, "Portable Computing Language");
    device->is_nvidia = g_str_equal(device->platform, "NVIDIA CUDA");
    device->languages = 1 << PROGRAM_OPENCL | device->is_nvidia << PROGRAM_CUDA;
    device->listing_format = device->is_nvidia ? "PTX" : device->is_pocl ? "IR" : NULL;
    /* GPU drivers report the first-level caches. The last level has up to 512 KiB for each unit. */
    if (is_gpu)
        device->facts.cache_bytes =
            MAX(device->facts.cache_bytes, device->facts.compute_units << 19);
}

static bool describe(WorkerPool *pool, Devices *devices, GError **error)
{
    g_autoptr(Message) reply = worker_pool_list_devices(pool, error);
    gsize size = 0;
    const Device *found = reply ? g_bytes_get_data(reply->blob, &size) : NULL;
    for (size_t i = 0; i < size / sizeof *found; i++)
        complete_device(memcpy(LIST_ADD(*devices), &found[i], sizeof *found));
    return reply;
}

/* With words, the compiler is shown only the built-in functions among them. */
static Process *acquire_compiler(WorkerPool *pool, Role role, GBytes *words, GError **error)
{
    g_autoptr(Process) compiler = worker_pool_acquire(pool, role, 0, error);
    if (!compiler || !words)
        return g_steal_pointer(&compiler);
    g_autoptr(Message) request = message_new("slim");
    request->blob = g_bytes_ref(words);
    g_autoptr(Message) reply = process_call(compiler, request, LIMITS_BUILD, error);
    if (reply && role == ROLE_WARM_COMPILER && !json_flag(reply->json, "covered"))
        return acquire_compiler(pool, ROLE_COMPILER, words, error);
    return reply ? g_steal_pointer(&compiler) : NULL;
}

static GBytes *join_sources(const char *options, const GPtrArray *sources)
{
    GString *words = g_string_new(options);
    for (guint i = 0; i < sources->len; i++)
        g_string_append_len(g_string_append_c(words, '\n'),
                            g_bytes_get_data(sources->pdata[i], NULL),
                            g_bytes_get_size(sources->pdata[i]));
    return g_string_free_to_bytes(words);
}

bool opencl_build_once(Session *session, const GPtrArray *sources, bool slim, const char *version,
                       GError **error)
{
    session_forget_programs(session);
    const char *options = session->job->options;
    g_autoptr(GBytes) words = slim ? join_sources(options, sources) : NULL;
    g_autoptr(Process) compiler = acquire_compiler(
        session->pool, slim ? worker_pool_compiler(session->pool) : ROLE_COMPILER, words, error);
    if (!compiler)
        return false;
    process_give_up_when(compiler, &session->build_is_unwanted);
    for (guint i = 0; i < sources->len; i++) {
        g_autoptr(Message) request = message_new("build");
        request->blob = g_bytes_ref(sources->pdata[i]);
        const bool is_cuda = session->job->programs.items[i].language == PROGRAM_CUDA;
        json_set_flag(request->json, "is_cuda", is_cuda);
        json_set_printf(request->json, "options", "%s %s %s", version,
                        session->device->is_nvidia && !is_cuda ? "-cl-nv-verbose" : "", options);
        g_autoptr(Message) reply = process_call(compiler, request, LIMITS_BUILD, error);
        if (!reply)
            return false;
        if (!session_add_program(session, reply))
            break;
    }
    worker_pool_release(session->pool, g_steal_pointer(&compiler));
    return true;
}

static bool has_cuda(const Job *job)
{
    FOR_ITEMS (program, job->programs)
        if (program->language == PROGRAM_CUDA)
            return true;
    return false;
}

static bool build(Session *session, const GPtrArray *sources, GError **error)
{
    const bool slim = session->device->is_pocl;
    g_autoptr(GError) cause = NULL;
    opencl_build_once(session, sources, slim, "", &cause);
    /* A slim build's failure proves nothing, and other drivers keep to OpenCL C 1.2 unless asked.
     * A limit would be passed again. */
    if (!session_is_built(session) && !g_atomic_int_get(&session->build_is_unwanted) &&
        (!cause || g_error_matches(cause, PROCESS_ERROR, PROCESS_CRASH)) &&
        (slim || !strstr(session->job->options, "-cl-std=")) && !has_cuda(session->job))
        return opencl_build_once(session, sources, false, slim ? "" : "-cl-std=CL2.0", error);
    return error_pass(error, &cause);
}

static bool open_runner(Session *session, GError **error)
{
    return (session->worker = worker_pool_acquire(session->pool, ROLE_RUNNER,
                                                  2 * job_most_bytes(session->job, false), error));
}

static bool load(Session *session, GError **error)
{
    FOR_ITEMS (program, session->programs) {
        g_autoptr(Message) request = message_new("load");
        request->blob = g_bytes_ref(program->code);
        g_autoptr(Message) reply = process_call(session->worker, request, LIMITS_TRUSTED, error);
        if (!reply)
            return false;
    }
    /* A GPU's kernel cannot act as the worker, and its driver starts threads when it likes. */
    return session->device->facts.is_gpu || worker_pool_seal(session->pool, session->worker, error);
}

static Limits run_limits(const Session *session, const DeviceRun *run, double seconds)
{
    return (Limits){seconds, WORKER_MEMORY_BYTES + 2 * plan_total_bytes(run->plan),
                    device_host_cores(session->device)};
}

/* NVIDIA's OpenCL splits such a launch into parts, of which CUDA's blockIdx knows nothing. */
static bool has_tall_grid(const clg_plan *plan)
{
    for (const clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        for (int axis = 1; step->kind == CLG_LAUNCH && axis < 3; axis++)
            if (step->global.size[axis] / step->local.size[axis] > G_MAXUINT16)
                return true;
    return false;
}

/* Between calls the worker is paused, so that it cannot work while the clock is stopped. */
static bool prepare(Session *session, const DeviceRun *run, GError **error)
{
    if (has_cuda(session->job) && has_tall_grid(run->plan)) {
        g_set_error(error, PROCESS_ERROR, PROCESS_OVER_DEVICE,
                    "a CUDA grid has at most 65535 blocks in y and z");
        return false;
    }
    if (run->is_timed && session->device->is_pocl)
        process_spread(session->worker);
    const Limits limits = run_limits(session, run, PREPARE_SECONDS);
    g_autoptr(Message) request = message_new("prepare");
    request->blob = plan_to_bytes(run->plan);
    for (guint i = 0; i < run->plan->task_buffer_count; i++)
        request->descriptors[request->descriptor_count++] = run->regions[i]->descriptor;
    g_autoptr(Message) reply = process_call(session->worker, request, &limits, error);
    return reply && process_pause(session->worker, error);
}

static bool run_once(Session *session, const DeviceRun *run, RunOutcome *outcome, GError **error)
{
    const Limits limits = run_limits(session, run, run->seconds);
    Lap *lap = &outcome->lap;
    g_autoptr(Message) request = message_new("run");
    g_autoptr(Message) reply = process_call_timed(session->worker, request, &limits, &lap->seconds,
                                                  &lap->disturbance, error);
    if (!reply || !session->device->facts.is_gpu)
        return reply;
    /* Our clock would time the copies too. The GPU's own is out of a kernel's reach. */
    const double wall_seconds = lap->seconds / (1 - lap->disturbance);
    *lap = (Lap){json_number(reply->json, "device_seconds", 0), 0};
    return lap->seconds <= wall_seconds ||
           error_set(error, ERROR_MACHINE, "the device's clock disagrees with the machine's");
}

static double transfer_rate(Session *session, int buffer)
{
    g_autoptr(Message) request = message_new("transfer");
    json_set_number(request->json, "buffer", buffer);
    g_autoptr(Message) reply = process_call(session->worker, request, LIMITS_TRUSTED, NULL);
    return reply && process_pause(session->worker, NULL)
               ? json_number(reply->json, "bytes_per_second", 0)
               : 0;
}

static GBytes *disassemble(WorkerPool *pool, GBytes *binary)
{
    g_autoptr(Process) worker = worker_pool_acquire(pool, ROLE_COMPILER, 0, NULL);
    g_autoptr(Message) request = message_new("disassemble");
    request->blob = g_bytes_ref(binary);
    g_autoptr(Message) reply = worker ? process_call(worker, request, LIMITS_BUILD, NULL) : NULL;
    return reply ? g_bytes_ref(reply->blob) : NULL;
}

static char *listing(const Session *session, GBytes *binary)
{
    const bool is_ptx = session->device->is_nvidia;
    g_autoptr(GBytes) code = is_ptx ? g_bytes_ref(binary) : disassemble(session->pool, binary);
    if (!code || g_bytes_get_size(code) > MAX_LISTING_BYTES)
        return NULL;
    g_autofree char *raw = g_strndup(g_bytes_get_data(code, NULL), g_bytes_get_size(code));
    g_autofree char *text = text_printable(raw);
    return is_ptx ? listing_from_ptx(text) : listing_from_ir(text);
}

const Driver opencl_driver = {describe, build,   open_runner,   load,
                              run_once, prepare, transfer_rate, listing};
