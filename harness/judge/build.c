#include "judge/build.h"

#include "base/cache.h"
#include "base/text.h"
#include "plan/bind.h"

const Limits build_limits = {10, WORKER_MEMORY_BYTES, 1};

GBytes *build_source(const Unit *unit)
{
    return g_bytes_new(unit->text->str, unit->text->len);
}

cJSON *build_note(cJSON *note, const Message *reply)
{
    g_autofree char *log = text_shorten(json_string(reply->json, "log", ""), MESSAGE_MAX_LOG_BYTES);
    /* Bounded, or a log of dots would take quadratic time. */
    g_autoptr(GRegex) temporary =
        g_regex_new("[./]{0,16}tempfile_\\w{1,16}\\.cl", G_REGEX_RAW, 0, NULL);
    g_autofree char *named = g_regex_replace_literal(temporary, log, -1, 0, "kernel.cl", 0, NULL);
    json_set_flag(note, "built", json_flag(reply->json, "built"));
    json_set_string(note, "log", named);
    return note;
}

static bool compile_unit(Candidate *candidate, guint index, GError **error)
{
    const clg_plan *plan = candidate->plans->pdata[0];
    g_autoptr(Message) request = message_new("build");
    request->blob = build_source(candidate->submission->units->pdata[index]);
    json_set_printf(request->json, "options", "-cl-kernel-arg-info %s%s",
                    candidate->lab->device->is_nvidia ? "-cl-nv-verbose " : "", plan->options);
    g_autoptr(Message) reply = process_call(candidate->compiler, request, &build_limits, error);
    if (!reply)
        return false;
    build_note(json_append_object(json_get(candidate->evidence, "builds")), reply);
    JSON_FOREACH (kernel, json_get(reply->json, "kernels")) {
        cJSON *copy = cJSON_Duplicate(kernel, true);
        json_set_number(copy, "unit", index);
        cJSON_AddItemToArray(json_get(candidate->evidence, "kernels"), copy);
    }
    return true;
}

static bool all_built(const Candidate *candidate)
{
    JSON_FOREACH (build, json_get(candidate->evidence, "builds"))
        if (!json_flag(build, "built"))
            return false;
    return true;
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
    g_autoptr(cJSON) ignored = cJSON_CreateObject();
    if (candidate->stretched && !bind_one(candidate, candidate->stretched, ignored))
        g_clear_pointer(&candidate->stretched, g_free);
    return true;
}

static Message *make_slim(const Candidate *candidate, GError **error)
{
    GString *words = g_string_new(((const clg_plan *)candidate->plans->pdata[0])->options);
    for (guint i = 0; i < candidate->submission->units->len; i++) {
        const GString *text = ((const Unit *)candidate->submission->units->pdata[i])->text;
        g_string_append_len(g_string_append_c(words, '\n'), text->str, text->len);
    }
    g_autoptr(Message) request = message_new("slim");
    request->blob = g_string_free_to_bytes(words);
    return process_call(candidate->compiler, request, &build_limits, error);
}

static bool hire_compiler(Candidate *candidate, Role role, bool slim, GError **error)
{
    g_clear_pointer(&candidate->compiler, process_free);
    candidate->compiler = workshop_hire(candidate->lab->workshop, role, 0, error);
    if (!candidate->compiler || !slim)
        return candidate->compiler;
    g_autoptr(Message) reply = make_slim(candidate, error);
    if (reply && role == ROLE_WARM_COMPILER && !json_flag(reply->json, "covered"))
        return hire_compiler(candidate, ROLE_COMPILER, slim, error);
    return reply;
}

bool build_units(Candidate *candidate, bool slim, GError **error)
{
    json_set(candidate->evidence, "builds", cJSON_CreateArray());
    json_set(candidate->evidence, "kernels", cJSON_CreateArray());
    const Role quickest = slim ? workshop_compiler(candidate->lab->workshop) : ROLE_COMPILER;
    if (!hire_compiler(candidate, quickest, slim, error))
        return false;
    for (guint i = 0; i < candidate->submission->units->len; i++)
        if (!compile_unit(candidate, i, error))
            return false;
    return all_built(candidate);
}

bool build_compile(Candidate *candidate)
{
    g_autoptr(GError) error = NULL;
    const bool slim = candidate->lab->device->is_pocl;
    bool built = build_units(candidate, slim, &error);
    /* Only a full build can show that the code is at fault. A limit would be passed again. */
    if (!built && slim && (!error || g_error_matches(error, PROCESS_ERROR, PROCESS_CRASH))) {
        g_clear_error(&error);
        built = build_units(candidate, false, &error);
    }
    return error ? candidate_fail(candidate, "build", NULL, error) : built && bind_plans(candidate);
}

bool build_extract(Candidate *candidate)
{
    g_autoptr(Process) compiler = g_steal_pointer(&candidate->compiler);
    for (guint i = 0; i < candidate->submission->units->len; i++) {
        g_autoptr(Message) request = message_new("extract");
        json_set_number(request->json, "program", i);
        g_autoptr(GError) error = NULL;
        g_autoptr(Message) reply = process_call(compiler, request, &build_limits, &error);
        if (!reply)
            return candidate_fail(candidate, "build", NULL, error);
        g_ptr_array_add(candidate->binaries, g_bytes_ref(reply->blob));
    }
    return true;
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
    if (!build_compile(candidate) || !build_extract(candidate))
        return false;
    binary = candidate->binaries->pdata[0];
    cache_put("binaries", key, g_bytes_get_data(binary, NULL), g_bytes_get_size(binary));
    cache_put_json("kernels", key, json_get(candidate->evidence, "kernels"));
    return true;
}
