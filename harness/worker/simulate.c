/* The virtual GPU's operations. */
#include <unistd.h>

#include "base/bundle.h"
#include "estimate/estimate.h"
#include "job/bind.h"
#include "sandbox/process.h"
#include "vgpu/clang.h"
#include "vgpu/vgpu.h"
#include "worker/worker.h"

enum {
    MAX_KERNELS = 64,
    MAX_PARAMETERS = 64,
};

bool operation_load_compiler(Worker *worker, const Message *request G_GNUC_UNUSED, Message *reply,
                             GError **error)
{
    if (!llvm_load(error))
        return false;
    clang_preload();
    worker->vgpu = vgpu_new();
    json_set_string(reply->json, "folder", llvm.folder);
    return true;
}

static void describe_kernel(cJSON *json, const Kernel *kernel)
{
    static const ParameterSpace spaces[SPACE_GENERIC + 1] = {[SPACE_GLOBAL] = PARAMETER_GLOBAL,
                                                             [SPACE_CONSTANT] = PARAMETER_CONSTANT,
                                                             [SPACE_LOCAL] = PARAMETER_LOCAL};
    const guint64 *group = kernel->required_group;
    json_set_string(json, "name", kernel->name);
    json_set(json, "group", cJSON_CreateDoubleArray((double[]){group[0], group[1], group[2]}, 3));
    cJSON *parameters = json_set(json, "parameters", cJSON_CreateArray());
    for (guint i = 0; i < MIN(kernel->parameters->len, MAX_PARAMETERS); i++) {
        const Parameter *parameter = &g_array_index(kernel->parameters, Parameter, i);
        cJSON *entry = json_append_object(parameters);
        json_set_printf(entry, "name", "%.255s", parameter->name);
        json_set_printf(entry, "type", "%.255s", parameter->type);
        json_set_number(entry, "space", spaces[MIN(parameter->space, SPACE_GENERIC)]);
        json_set_flag(entry, "is_const", parameter->is_const);
        json_set_number(entry, "bytes", parameter->value_bytes);
        json_set_flag(entry, "is_compound", parameter->is_compound);
        json_set_flag(entry, "is_real", parameter->scalar.is_real);
    }
}

bool operation_compile(Worker *worker, const Message *request, Message *reply, GError **error)
{
    Compiled compiled;
    if (!compile_unit(request->blob, json_flag(request->json, "is_cuda"),
                      json_string(request->json, "options", ""), &compiled, error))
        return false;
    json_set_string(reply->json, "log", compiled.log);
    json_set_flag(reply->json, "built", compiled.program);
    if (compiled.lacked) {
        Finding obstacle = {.line = compiled.lacked_line};
        g_strlcpy(obstacle.element, compiled.lacked, sizeof obstacle.element);
        json_set(reply->json, "obstacle", codec_write(&finding_codec, &obstacle));
    }
    if (!compiled.program)
        return true;
    if (compiled.program->kernels->len > MAX_KERNELS) {
        g_set_error(error, PROCESS_ERROR, PROCESS_OVER_DEVICE, "more than %d kernels in a file",
                    MAX_KERNELS);
        return false;
    }
    reply->blob = compiled.device_source;
    vgpu_add_program(worker->vgpu, compiled.program);
    cJSON *kernels = json_set(reply->json, "kernels", cJSON_CreateArray());
    for (guint i = 0; i < compiled.program->kernels->len; i++)
        describe_kernel(json_append_object(kernels), compiled.program->kernels->pdata[i]);
    return true;
}

bool operation_simulate(Worker *worker, const Message *request, Message *reply, GError **error)
{
    VgpuRun run = {.plan = g_bytes_get_data(request->blob, NULL),
                   .order = json_number(request->json, "order", 0),
                   .work_limit = json_number(request->json, "work_limit", 0),
                   .is_sample = json_flag(request->json, "is_sample"),
                   .is_probe = json_flag(request->json, "is_probe"),
                   .counts_costs = json_flag(request->json, "counts_costs")};
    int count = 0, descriptors = 0;
    JSON_FOREACH (buffer, json_get(request->json, "buffers"))
        run.buffers[count++] =
            (VgpuBuffer){json_number(buffer, "role", 0),
                         json_get(buffer, "offset") ? request->descriptors[descriptors++] : -1,
                         json_number(buffer, "offset", 0)};
    g_auto(VgpuOutcome) outcome = {0};
    const bool ran = vgpu_run(worker->vgpu, &run, &outcome, error);
    while (descriptors)
        close(request->descriptors[--descriptors]);
    json_set_number(reply->json, "ending", outcome.ending);
    json_set_number(reply->json, "work", outcome.work);
    json_set(reply->json, "stop", codec_write(&finding_codec, &outcome.stop));
    json_set(reply->json, "contended",
             outcome.is_contended ? codec_write(&finding_codec, &outcome.contended) : NULL);
    json_set_flag(reply->json, "depends_on_data", outcome.depends_on_data);
    json_set_flag(reply->json, "raises_doubt", outcome.raises_doubt);
    json_set_flag(reply->json, "wants_larger", vgpu_wants_larger(worker->vgpu));
    cJSON *findings = json_set(reply->json, "findings", cJSON_CreateArray());
    FOR_VALUES (const Finding, finding, outcome.findings)
        cJSON_AddItemToArray(findings, codec_write(&finding_codec, finding));
    reply->blob = g_bytes_new(outcome.printed->str, outcome.printed->len);
    return ran;
}

typedef struct {
    EstimateRequest request;
    GPtrArray *copies; /* Aligned, as a bundle's parts are not. */
} EstimateParts;

static bool take_part(const char *name, guint32 index, GBytes *bytes, void *context)
{
    EstimateParts *parts = context;
    GBytes *copy = g_bytes_new(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    const void *data = g_bytes_get_data(copy, NULL);
    g_ptr_array_add(parts->copies, copy);
    if (g_str_equal(name, "gpu"))
        parts->request.gpu = data;
    else if (g_str_equal(name, "input"))
        parts->request.small_inputs[index] = copy;
    else
        *(g_str_equal(name, "plan") ? &parts->request.plan : &parts->request.small_plan) = data;
    return true;
}

bool operation_estimate(Worker *worker, const Message *request, Message *reply,
                        GError **error G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    EstimateParts parts = {.copies = copies};
    bundle_visit(request->blob, take_part, &parts);
    SpeedEstimate estimate = estimate_run(vgpu_programs(worker->vgpu), &parts.request);
    codec_write_into(&speed_estimate_codec, &estimate, reply->json);
    codec_clear(&speed_estimate_codec, &estimate);
    return true;
}

bool operation_summarise(Worker *worker, const Message *request G_GNUC_UNUSED, Message *reply,
                         GError **error G_GNUC_UNUSED)
{
    json_set(reply->json, "warps", vgpu_costs(worker->vgpu, false));
    json_set(reply->json, "warps_at_size", vgpu_costs(worker->vgpu, true));
    json_set(reply->json, "unreached", vgpu_unreached_lines(worker->vgpu));
    return true;
}
