#include "grade/build.h"

#include "base/cache.h"
#include "base/text.h"
#include "device/virtual_gpu.h"
#include "job/bind.h"

const Limits build_limits = {10, WORKER_MEMORY_BYTES, 1};

GBytes *build_source(const Unit *unit)
{
    return g_bytes_new(unit->text->str, unit->text->len);
}

cJSON *build_note(cJSON *note, const Message *reply)
{
    g_autofree char *log = text_shorten(json_string(reply->json, "log", ""), MESSAGE_MAX_LOG_BYTES);
    json_set_flag(note, "built", json_flag(reply->json, "built"));
    json_set_string(note, "log", log);
    return note;
}

static bool bind_one(const Grading *grading, clg_plan *plan, cJSON *notes)
{
    return bind_plan(plan, grading->context->reference->task,
                     json_get(grading->evidence, "kernels"),
                     !grading->submission->launch && !grading->binds_by_position, notes);
}

static bool bind_plans(Grading *grading)
{
    for (guint i = 0; i < grading->plans->len; i++)
        if (!bind_one(grading, grading->plans->pdata[i], grading->evidence))
            return false;
    return true;
}

bool build_bind_extra(const Grading *grading, clg_plan *plan)
{
    g_autoptr(cJSON) ignored = cJSON_CreateObject();
    return bind_one(grading, plan, ignored);
}

bool build_compile(Grading *grading)
{
    g_autoptr(GError) error = NULL;
    const bool built = simulator_compile(grading, &error);
    return error ? grading_fail(grading, "build", NULL, error) : built && bind_plans(grading);
}

static const char *plan_options(const Grading *grading)
{
    return ((const clg_plan *)grading->plans->pdata[0])->options;
}

static Message *make_slim(const Grading *grading, Process *compiler, GError **error)
{
    GString *words = g_string_new(plan_options(grading));
    for (guint i = 0; i < grading->device_sources->len; i++) {
        GBytes *source = grading->device_sources->pdata[i];
        g_string_append_len(g_string_append_c(words, '\n'), g_bytes_get_data(source, NULL),
                            g_bytes_get_size(source));
    }
    g_autoptr(Message) request = message_new("slim");
    request->blob = g_string_free_to_bytes(words);
    return process_call(compiler, request, &build_limits, error);
}

static Process *hire_compiler(const Grading *grading, Role role, bool slim, GError **error)
{
    g_autoptr(Process) compiler = worker_pool_acquire(grading->context->pool, role, 0, error);
    g_autoptr(Message) reply = compiler && slim ? make_slim(grading, compiler, error) : NULL;
    if (reply && role == ROLE_WARM_COMPILER && !json_flag(reply->json, "covered"))
        return hire_compiler(grading, ROLE_COMPILER, slim, error);
    return reply || !slim ? g_steal_pointer(&compiler) : NULL;
}

DeviceBuild *build_try(const Grading *grading, bool slim, const char *version)
{
    DeviceBuild *build = g_new0(DeviceBuild, 1);
    build->logs = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) binaries = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    const Role quickest = slim ? worker_pool_compiler(grading->context->pool) : ROLE_COMPILER;
    g_autoptr(Process) compiler = hire_compiler(grading, quickest, slim, &build->error);
    for (guint i = 0; compiler && i < grading->device_sources->len; i++) {
        g_autoptr(Message) request = message_new("build");
        request->blob = g_bytes_ref(grading->device_sources->pdata[i]);
        json_set_printf(request->json, "options", "%s %s %s", version,
                        grading->context->device->is_nvidia ? "-cl-nv-verbose" : "",
                        plan_options(grading));
        g_autoptr(Message) reply = process_call(compiler, request, &build_limits, &build->error);
        if (reply)
            g_ptr_array_add(build->logs, text_shorten(json_string(reply->json, "log", ""),
                                                      MESSAGE_MAX_LOG_BYTES));
        if (!reply || !json_flag(reply->json, "built"))
            return build;
        g_ptr_array_add(binaries, g_bytes_ref(reply->blob));
    }
    build->binaries = compiler ? g_steal_pointer(&binaries) : NULL;
    return build;
}

static void device_build_free(DeviceBuild *build)
{
    g_clear_pointer(&build->binaries, g_ptr_array_unref);
    g_ptr_array_unref(build->logs);
    g_clear_error(&build->error);
    g_free(build);
}

/* A limit would be passed again. */
static bool is_worth_another_try(const DeviceBuild *build)
{
    return !build->binaries &&
           (!build->error || g_error_matches(build->error, PROCESS_ERROR, PROCESS_CRASH));
}

DeviceBuild *build_for_device(const Grading *grading)
{
    const bool slim = grading->context->device->is_pocl;
    DeviceBuild *build = build_try(grading, slim, "");
    /* A slim build's failure proves nothing, and other drivers keep to OpenCL C 1.2 unless asked.
     */
    if (is_worth_another_try(build) && (slim || !strstr(plan_options(grading), "-cl-std="))) {
        device_build_free(build);
        build = build_try(grading, false, slim ? "" : "-cl-std=CL2.0");
    }
    return build;
}

char *build_accept(Grading *grading, DeviceBuild *build)
{
    char *refusal = NULL;
    if (build->binaries) {
        g_ptr_array_extend_and_steal(grading->binaries, g_steal_pointer(&build->binaries));
        guint unit = 0;
        JSON_FOREACH (note, json_get(grading->evidence, "builds"))
            json_set_string((cJSON *)note, "device_log", build->logs->pdata[unit++]);
    } else if (build->error && build->error->domain != PROCESS_ERROR) {
        json_set_string(grading->evidence, "fault", build->error->message);
    } else {
        refusal = g_strdup(build->error ? build->error->message
                                        : build->logs->pdata[build->logs->len - 1]);
    }
    device_build_free(build);
    return refusal;
}

bool build_whole(Grading *grading)
{
    if (!build_compile(grading))
        return false;
    g_clear_pointer(&grading->simulator, process_free);
    /* The task's own kernels may use what only one device has. */
    for (guint i = 0; grading->is_reference && i < grading->device_sources->len; i++) {
        g_bytes_unref(grading->device_sources->pdata[i]);
        grading->device_sources->pdata[i] = build_source(grading->submission->units->pdata[i]);
    }
    g_autofree char *refusal = build_accept(grading, build_for_device(grading));
    if (refusal)
        grading_fail(grading, "build", NULL,
                     &(GError){PROCESS_ERROR, PROCESS_OVER_DEVICE, refusal});
    return grading->binaries->len;
}

bool build_trusted(Grading *grading)
{
    g_autoptr(GChecksum) checksum = context_key(grading->context);
    cache_key_add_text(checksum, grading->submission->sha256);
    const char *key = g_checksum_get_string(checksum);
    g_autoptr(cJSON) kernels = cache_get_json("kernels", key);
    GBytes *binary = kernels ? cache_get("binaries", key) : NULL;
    if (binary) {
        g_ptr_array_add(grading->binaries, binary);
        json_set_copy(grading->evidence, "kernels", kernels);
        return bind_plans(grading);
    }
    if (!build_whole(grading))
        return false;
    binary = grading->binaries->pdata[0];
    cache_put("binaries", key, g_bytes_get_data(binary, NULL), g_bytes_get_size(binary));
    cache_put_json("kernels", key, json_get(grading->evidence, "kernels"));
    return true;
}
