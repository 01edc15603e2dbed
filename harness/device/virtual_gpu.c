#include "device/virtual_gpu.h"

#include "base/bundle.h"
#include "base/error.h"
#include "device/worker_pool.h"

enum {
    /* Far more than any limit on work takes. It only guards against a fault of ours. */
    RUN_SECONDS = 300,
    /* For each byte of a buffer, the virtual GPU keeps up to this many of its own. */
    RECORD_FACTOR = 36,
};

static Message *compile(const Session *session, guint unit, GBytes *source, GError **error)
{
    g_autoptr(Message) request = message_new("compile");
    request->blob = g_bytes_ref(source);
    json_set_string(request->json, "options", session->job->options);
    json_set_flag(request->json, "is_cuda",
                  session->job->programs.items[unit].language == PROGRAM_CUDA);
    g_autoptr(GError) cause = NULL;
    Message *reply = process_call(session->worker, request, LIMITS_BUILD, &cause);
    /* The worker outlives a crash of clang's, so this one is ours. */
    if (g_error_matches(cause, PROCESS_ERROR, PROCESS_CRASH))
        error_set(error, ERROR_MACHINE, "the virtual GPU failed to compile: %s", cause->message);
    else
        error_pass(error, &cause);
    return reply;
}

static bool open_simulator(Session *session, GError **error)
{
    return (session->worker =
                worker_pool_acquire(session->pool, ROLE_SIMULATOR,
                                    RECORD_FACTOR * job_most_bytes(session->job, true), error));
}

/* The worker that compiles the programs goes on to run them. */
static bool build(Session *session, const GPtrArray *sources, GError **error)
{
    session->is_open = open_simulator(session, error);
    for (guint unit = 0; session->is_open && unit < sources->len; unit++) {
        g_autoptr(Message) reply = compile(session, unit, sources->pdata[unit], error);
        if (!reply)
            return false;
        session_add_program(session, reply);
        if (!session->obstacle && json_get(reply->json, "obstacle"))
            session->obstacle = codec_read_new(&finding_codec, json_get(reply->json, "obstacle"));
        guint next = session->kernels.count;
        codec_read(&signatures_codec, reply->json, &session->kernels);
        while (next < session->kernels.count)
            session->kernels.items[next++].unit = unit;
    }
    if (!session->is_open || !session_is_built(session))
        return session->is_open;
    return session->is_loaded = worker_pool_seal(session->pool, session->worker, error);
}

static bool give_up(Session *session, const char *cause, GError **error)
{
    g_autofree char *output = process_output(session->worker);
    session_stop(session);
    return error_set(error, ERROR_MACHINE, "the virtual GPU failed (%s) %.200s", cause,
                     g_strstrip(output));
}

/* It keeps no binaries, so a new worker compiles again. */
static bool load(Session *session, GError **error)
{
    FOR_ITEMS (program, session->job->programs) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(Message) reply =
            compile(session, program - session->job->programs.items, program->source, &cause);
        if (!reply || !json_flag(reply->json, "built"))
            return give_up(session, cause ? cause->message : "the code no longer compiles", error);
    }
    return worker_pool_seal(session->pool, session->worker, error);
}

static Message *ask(Session *session, const Message *request, guint64 buffer_bytes, GError **error)
{
    const Limits limits = {RUN_SECONDS, 2 * WORKER_MEMORY_BYTES + RECORD_FACTOR * buffer_bytes, 1};
    g_autoptr(GError) cause = NULL;
    Message *reply = session_start(session, error)
                         ? process_call(session->worker, request, &limits, &cause)
                         : NULL;
    if (cause)
        give_up(session, cause->message, error);
    return reply;
}

static BufferRole role_of(const Job *job, const DeviceRun *run, guint buffer)
{
    const bool is_the_tasks = buffer < job->buffer_count;
    /* A host program's buffers are its own to overwrite. */
    if (is_the_tasks && job->roles[buffer] == CLG_INPUT)
        return job->origin == LAUNCH_RECORDED ? BUFFER_DATA : BUFFER_INPUT;
    return run->has_true_state ? BUFFER_PARTIAL : is_the_tasks ? BUFFER_OUTPUT : BUFFER_SCRATCH;
}

static bool simulate(Session *session, const DeviceRun *run, RunOutcome *outcome, GError **error)
{
    g_autoptr(Message) request = message_new("simulate");
    request->blob = plan_to_bytes(run->plan);
    json_set_number(request->json, "order", run->order);
    json_set_number(request->json, "work_limit", run->work_limit);
    json_set_flag(request->json, "is_sample", run->is_sample);
    json_set_flag(request->json, "is_probe", run->is_probe);
    json_set_flag(request->json, "counts_costs", run->counts_costs);
    cJSON *buffers = json_set(request->json, "buffers", cJSON_CreateArray());
    for (guint i = 0; i < run->plan->buffer_count; i++) {
        cJSON *buffer = json_append_object(buffers);
        json_set_number(buffer, "role", role_of(session->job, run, i));
        if (!run->regions || i >= run->plan->task_buffer_count)
            continue;
        json_set_number(buffer, "offset", run->regions[i]->offset);
        request->descriptors[request->descriptor_count++] = run->regions[i]->descriptor;
    }
    g_autoptr(Message) reply = ask(session, request, plan_total_bytes(run->plan), error);
    if (!reply)
        return false;
    codec_read(&run_outcome_codec, reply->json, outcome);
    outcome->work = CLAMP(outcome->work, 0, 0x1p60);
    outcome->printed = g_bytes_ref(reply->blob);
    SET_TEXT(outcome->stop.shape, run->problem->text);
    if (outcome->contended)
        SET_TEXT(outcome->contended->shape, run->problem->text);
    FOR_ITEMS (finding, outcome->findings)
        SET_TEXT(finding->shape, run->problem->text);
    return true;
}

const Device virtual_gpu = {
    .driver =
        &(const Driver){.build = build, .open = open_simulator, .load = load, .run = simulate},
    .name = "virtual GPU",
    .languages = 1 << PROGRAM_OPENCL | 1 << PROGRAM_CUDA,
};

CostSummary *virtual_gpu_summarise(Session *session, GError **error)
{
    g_autoptr(Message) request = message_new("summarise");
    g_autoptr(Message) reply = ask(session, request, 0, error);
    return reply ? codec_read_new(&cost_summary_codec, reply->json) : NULL;
}

static void add_part(GVariantBuilder *bundle, const char *name, guint index, GBytes *taken_bytes)
{
    g_autoptr(GBytes) bytes = taken_bytes;
    bundle_add(bundle, name, index, bytes);
}

SpeedEstimate *virtual_gpu_estimate(Session *session, const GpuModel *gpu, const clg_plan *plan,
                                    const clg_plan *small_plan, const Slice *small_inputs,
                                    GError **error)
{
    g_autoptr(GVariantBuilder) bundle = bundle_new();
    add_part(bundle, "gpu", 0, g_bytes_new(gpu, sizeof *gpu));
    add_part(bundle, "plan", 0, plan_to_bytes(plan));
    if (small_plan)
        add_part(bundle, "small_plan", 0, plan_to_bytes(small_plan));
    for (guint b = 0; small_inputs && b < session->job->buffer_count; b++)
        if (session->job->roles[b] == CLG_INPUT)
            add_part(bundle, "input", b,
                     g_bytes_new_static(small_inputs->buffers[b],
                                        small_inputs->lengths[b] * sizeof(guint32)));
    g_autoptr(Message) request = message_new("estimate");
    request->blob = bundle_end(bundle);
    g_autoptr(Message) reply = ask(session, request, 0, error);
    return reply ? codec_read_new(&speed_estimate_codec, reply->json) : NULL;
}
