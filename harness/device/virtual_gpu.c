#include "device/virtual_gpu.h"

#include "base/bundle.h"
#include "base/error.h"
#include "grade/build.h"

enum {
    /* Far more than any limit on work takes. It only guards against a fault of ours. */
    RUN_SECONDS = 300,
    /* For each byte of a buffer, the virtual GPU keeps up to this many of its own. */
    RECORD_FACTOR = 36,
};

static guint64 record_bytes(const Grading *grading)
{
    guint64 most = 0;
    for (guint i = 0; i < grading->plans->len; i++)
        most = MAX(most, plan_total_bytes(grading->plans->pdata[i]));
    return RECORD_FACTOR * most;
}

static Message *compile(const Grading *grading, guint unit, GError **error)
{
    g_autoptr(Message) request = message_new("compile");
    request->blob = build_source(grading->submission->units->pdata[unit]);
    json_set_string(request->json, "options", ((clg_plan *)grading->plans->pdata[0])->options);
    g_autoptr(GError) cause = NULL;
    Message *reply = process_call(grading->simulator, request, &build_limits, &cause);
    /* The worker outlives a crash of clang's, so this one is ours. */
    if (g_error_matches(cause, PROCESS_ERROR, PROCESS_CRASH))
        error_set(error, ERROR_MACHINE, "the virtual GPU failed to compile: %s", cause->message);
    else if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return reply;
}

static void note_unit(Grading *grading, guint unit, const Message *reply)
{
    build_note(json_append_object(json_get(grading->evidence, "builds")), reply);
    JSON_FOREACH (kernel, json_get(reply->json, "kernels")) {
        cJSON *copy = cJSON_Duplicate(kernel, true);
        json_set_number(copy, "unit", unit);
        cJSON_AddItemToArray(json_get(grading->evidence, "kernels"), copy);
    }
    g_ptr_array_add(grading->device_sources, g_bytes_ref(reply->blob));
}

static bool start(Grading *grading, bool takes_notes, GError **error)
{
    WorkerPool *pool = grading->context->pool;
    g_clear_pointer(&grading->simulator, process_free);
    grading->simulator = worker_pool_acquire(pool, ROLE_SIMULATOR, record_bytes(grading), error);
    bool built = grading->simulator;
    for (guint i = 0; grading->simulator && i < grading->submission->units->len; i++) {
        g_autoptr(Message) reply = compile(grading, i, error);
        if (!reply)
            return false;
        if (takes_notes)
            note_unit(grading, i, reply);
        built &= json_flag(reply->json, "built");
    }
    return built && worker_pool_seal(pool, grading->simulator, error);
}

bool simulator_compile(Grading *grading, GError **error)
{
    json_set(grading->evidence, "builds", cJSON_CreateArray());
    json_set(grading->evidence, "kernels", cJSON_CreateArray());
    return start(grading, true, error);
}

static Message *ask(Grading *grading, const Message *request, guint64 buffer_bytes, GError **error)
{
    const Limits limits = {RUN_SECONDS, 2 * WORKER_MEMORY_BYTES + RECORD_FACTOR * buffer_bytes, 1};
    g_autoptr(GError) cause = NULL;
    Message *reply = grading->simulator || start(grading, false, &cause)
                         ? process_call(grading->simulator, request, &limits, &cause)
                         : NULL;
    if (!reply) {
        g_autofree char *output = grading->simulator ? process_output(grading->simulator) : NULL;
        error_set(error, ERROR_MACHINE, "the virtual GPU failed (%s) %.200s",
                  cause ? cause->message : "the code no longer compiles",
                  output ? g_strstrip(output) : "");
        g_clear_pointer(&grading->simulator, process_free);
    }
    return reply;
}

static BufferRole role_of(const Grading *grading, const SimulatorRun *run, guint buffer)
{
    const Reference *reference = grading->context->reference;
    const bool is_the_tasks = buffer < (guint)reference->buffer_count;
    /* A host program's buffers are its own to overwrite. */
    if (is_the_tasks && reference->task->buffers[buffer].role == CLG_INPUT)
        return grading->binds_by_position ? BUFFER_DATA : BUFFER_INPUT;
    return run->has_true_state ? BUFFER_PARTIAL : is_the_tasks ? BUFFER_OUTPUT : BUFFER_SCRATCH;
}

static Finding read_finding(const cJSON *json, const Problem *problem)
{
    Finding finding = finding_from_json(json);
    g_strlcpy(finding.shape, problem->text, sizeof finding.shape);
    return finding;
}

bool simulator_run(Grading *grading, const SimulatorRun *run, SimulatorOutcome *outcome,
                   GError **error)
{
    g_autoptr(Message) request = message_new("simulate");
    request->blob = plan_to_bytes(run->plan);
    json_set_number(request->json, "order", run->order);
    json_set_number(request->json, "work_limit", run->work_limit);
    json_set_flag(request->json, "is_sample", run->is_sample);
    json_set_flag(request->json, "counts_costs", run->counts_costs);
    cJSON *buffers = json_set(request->json, "buffers", cJSON_CreateArray());
    for (guint i = 0; i < run->plan->buffer_count; i++) {
        cJSON *buffer = json_append_object(buffers);
        json_set_number(buffer, "role", role_of(grading, run, i));
        if (i >= run->region_count)
            continue;
        json_set_number(buffer, "offset", run->regions[i]->offset);
        request->descriptors[request->descriptor_count++] = run->regions[i]->descriptor;
    }
    g_autoptr(Message) reply = ask(grading, request, plan_total_bytes(run->plan), error);
    if (!reply)
        return false;
    simulator_outcome_clear(outcome);
    *outcome = (SimulatorOutcome){
        .ending = CLAMP(json_number(reply->json, "ending", 0), 0, RUN_UNSUPPORTED),
        .work = CLAMP(json_number(reply->json, "work", 0), 0, 0x1p60),
        .stop = read_finding(json_get(reply->json, "stop"), run->problem),
        .findings = g_array_new(false, false, sizeof(Finding)),
        .is_contended = json_get(reply->json, "contended"),
        .depends_on_data = json_flag(reply->json, "depends_on_data"),
        .wants_larger = json_flag(reply->json, "wants_larger"),
        .contended = read_finding(json_get(reply->json, "contended"), run->problem),
        .printed = g_bytes_ref(reply->blob),
    };
    JSON_FOREACH (json, json_get(reply->json, "findings")) {
        const Finding finding = read_finding(json, run->problem);
        g_array_append_val(outcome->findings, finding);
    }
    return true;
}

bool simulator_summarise(Grading *grading, cJSON *simulation, GError **error)
{
    g_autoptr(Message) request = message_new("summarise");
    g_autoptr(Message) reply = ask(grading, request, 0, error);
    static const char *const keys[] = {"warps", "warps_at_size", "unreached"};
    for (size_t i = 0; reply && i < G_N_ELEMENTS(keys); i++)
        json_set_copy(simulation, keys[i], json_get(reply->json, keys[i]));
    return reply;
}

static void add_part(GVariantBuilder *bundle, const char *name, guint index, GBytes *taken_bytes)
{
    g_autoptr(GBytes) bytes = taken_bytes;
    bundle_add(bundle, name, index, bytes);
}

cJSON *simulator_estimate(Grading *grading, const clg_plan *plan, const clg_plan *small_plan,
                          const Slice *small_inputs, GError **error)
{
    g_autoptr(GVariantBuilder) bundle = bundle_new();
    add_part(bundle, "gpu", 0, g_bytes_new(&grading->context->gpu, sizeof(GpuModel)));
    add_part(bundle, "plan", 0, plan_to_bytes(plan));
    if (small_plan)
        add_part(bundle, "small_plan", 0, plan_to_bytes(small_plan));
    for (int b = 0; small_inputs && b < grading->context->reference->buffer_count; b++)
        if (subject_is_input(small_inputs->subject, b))
            add_part(bundle, "input", b,
                     g_bytes_new_static(small_inputs->buffers[b],
                                        small_inputs->lengths[b] * sizeof(guint32)));
    g_autoptr(Message) request = message_new("estimate");
    request->blob = bundle_end(bundle);
    g_autoptr(Message) reply = ask(grading, request, 0, error);
    return reply ? cJSON_DetachItemFromObject(reply->json, "estimate") : NULL;
}

void simulator_outcome_clear(SimulatorOutcome *outcome)
{
    g_clear_pointer(&outcome->findings, g_array_unref);
    g_clear_pointer(&outcome->printed, g_bytes_unref);
}
