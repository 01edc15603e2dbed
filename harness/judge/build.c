#include "judge/build.h"

#include "base/cache.h"
#include "base/text.h"
#include "judge/simulator.h"
#include "plan/bind.h"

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

static bool bind_one(const Candidate *candidate, clg_plan *plan, cJSON *notes)
{
    return bind_plan(plan, candidate->lab->reference->task,
                     json_get(candidate->evidence, "kernels"),
                     !candidate->submission->launch && !candidate->binds_by_position, notes);
}

static bool bind_plans(Candidate *candidate)
{
    for (guint i = 0; i < candidate->plans->len; i++)
        if (!bind_one(candidate, candidate->plans->pdata[i], candidate->evidence))
            return false;
    return true;
}

bool build_bind_extra(const Candidate *candidate, clg_plan *plan)
{
    g_autoptr(cJSON) ignored = cJSON_CreateObject();
    return bind_one(candidate, plan, ignored);
}

bool build_compile(Candidate *candidate)
{
    g_autoptr(GError) error = NULL;
    const bool built = simulator_compile(candidate, &error);
    return error ? candidate_fail(candidate, "build", NULL, error) : built && bind_plans(candidate);
}

static const char *plan_options(const Candidate *candidate)
{
    return ((const clg_plan *)candidate->plans->pdata[0])->options;
}

static Message *make_slim(const Candidate *candidate, Process *compiler, GError **error)
{
    GString *words = g_string_new(plan_options(candidate));
    for (guint i = 0; i < candidate->device_sources->len; i++) {
        GBytes *source = candidate->device_sources->pdata[i];
        g_string_append_len(g_string_append_c(words, '\n'), g_bytes_get_data(source, NULL),
                            g_bytes_get_size(source));
    }
    g_autoptr(Message) request = message_new("slim");
    request->blob = g_string_free_to_bytes(words);
    return process_call(compiler, request, &build_limits, error);
}

static Process *hire_compiler(const Candidate *candidate, Role role, bool slim, GError **error)
{
    g_autoptr(Process) compiler = workshop_hire(candidate->lab->workshop, role, 0, error);
    g_autoptr(Message) reply = compiler && slim ? make_slim(candidate, compiler, error) : NULL;
    if (reply && role == ROLE_WARM_COMPILER && !json_flag(reply->json, "covered"))
        return hire_compiler(candidate, ROLE_COMPILER, slim, error);
    return reply || !slim ? g_steal_pointer(&compiler) : NULL;
}

DeviceBuild *build_try(const Candidate *candidate, bool slim, const char *version)
{
    DeviceBuild *build = g_new0(DeviceBuild, 1);
    build->logs = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) binaries = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    const Role quickest = slim ? workshop_compiler(candidate->lab->workshop) : ROLE_COMPILER;
    g_autoptr(Process) compiler = hire_compiler(candidate, quickest, slim, &build->error);
    for (guint i = 0; compiler && i < candidate->device_sources->len; i++) {
        g_autoptr(Message) request = message_new("build");
        request->blob = g_bytes_ref(candidate->device_sources->pdata[i]);
        json_set_printf(request->json, "options", "%s %s %s", version,
                        candidate->lab->device->is_nvidia ? "-cl-nv-verbose" : "",
                        plan_options(candidate));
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

DeviceBuild *build_for_device(const Candidate *candidate)
{
    const bool slim = candidate->lab->device->is_pocl;
    DeviceBuild *build = build_try(candidate, slim, "");
    /* A slim build's failure proves nothing, and other drivers keep to OpenCL C 1.2 unless asked.
     */
    if (is_worth_another_try(build) && (slim || !strstr(plan_options(candidate), "-cl-std="))) {
        device_build_free(build);
        build = build_try(candidate, false, slim ? "" : "-cl-std=CL2.0");
    }
    return build;
}

char *build_accept(Candidate *candidate, DeviceBuild *build)
{
    char *refusal = NULL;
    if (build->binaries) {
        g_ptr_array_extend_and_steal(candidate->binaries, g_steal_pointer(&build->binaries));
        guint unit = 0;
        JSON_FOREACH (note, json_get(candidate->evidence, "builds"))
            json_set_string((cJSON *)note, "device_log", build->logs->pdata[unit++]);
    } else if (build->error && build->error->domain != PROCESS_ERROR) {
        json_set_string(candidate->evidence, "fault", build->error->message);
    } else {
        refusal = g_strdup(build->error ? build->error->message
                                        : build->logs->pdata[build->logs->len - 1]);
    }
    device_build_free(build);
    return refusal;
}

bool build_whole(Candidate *candidate)
{
    if (!build_compile(candidate))
        return false;
    g_clear_pointer(&candidate->simulator, process_free);
    /* The task's own kernels may use what only one device has. */
    for (guint i = 0; candidate->is_reference && i < candidate->device_sources->len; i++) {
        g_bytes_unref(candidate->device_sources->pdata[i]);
        candidate->device_sources->pdata[i] = build_source(candidate->submission->units->pdata[i]);
    }
    g_autofree char *refusal = build_accept(candidate, build_for_device(candidate));
    if (refusal)
        candidate_fail(candidate, "build", NULL,
                       &(GError){PROCESS_ERROR, PROCESS_OVER_DEVICE, refusal});
    return candidate->binaries->len;
}

bool build_trusted(Candidate *candidate)
{
    g_autoptr(GChecksum) checksum = lab_key(candidate->lab);
    cache_key_add_text(checksum, candidate->submission->sha256);
    const char *key = g_checksum_get_string(checksum);
    g_autoptr(cJSON) kernels = cache_get_json("kernels", key);
    GBytes *binary = kernels ? cache_get("binaries", key) : NULL;
    if (binary) {
        g_ptr_array_add(candidate->binaries, binary);
        json_set_copy(candidate->evidence, "kernels", kernels);
        return bind_plans(candidate);
    }
    if (!build_whole(candidate))
        return false;
    binary = candidate->binaries->pdata[0];
    cache_put("binaries", key, g_bytes_get_data(binary, NULL), g_bytes_get_size(binary));
    cache_put_json("kernels", key, json_get(candidate->evidence, "kernels"));
    return true;
}
