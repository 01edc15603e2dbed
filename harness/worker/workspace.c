/* Runs a command in the folder in which a student's project is built and run. */
#include <unistd.h>

#include "base/error.h"
#include "sandbox/supervisor.h"
#include "worker/worker.h"

static GStrv strings_of(const cJSON *list)
{
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    JSON_FOREACH (item, list)
        g_strv_builder_add(strings, cJSON_GetStringValue(item));
    return g_strv_builder_end(strings);
}

bool operation_supervise(Worker *worker G_GNUC_UNUSED, const Message *request, Message *reply,
                         GError **error)
{
    const cJSON *json = request->json;
    g_auto(GStrv) command = strings_of(json_get(json, "command"));
    g_auto(GStrv) toolchain = strings_of(json_get(json, "toolchain"));
    g_auto(GStrv) environment = g_get_environ();
    JSON_FOREACH (variable, json_get(json, "environment"))
        environment = g_environ_setenv(environment, variable->string, variable->valuestring, TRUE);

    const Confinement confinement = {.runs_tools = true,
                                     .runs_projects = true,
                                     .toolchain = toolchain,
                                     .file_bytes = json_number(json, "file_bytes", 0),
                                     .uses_gpu = json_flag(json, "uses_gpu"),
                                     .driver_folder = json_string(json, "driver_folder", NULL)};
    const SupervisedCommand job = {.command = command,
                                   .environment = environment,
                                   .folder = json_string(json, "start_in", "."),
                                   .confinement =
                                       json_flag(json, "unconfined") ? NULL : &confinement,
                                   .extra_bytes = json_number(json, "extra_bytes", 0),
                                   .seconds = json_number(json, "seconds", 0),
                                   .memory_bytes = json_number(json, "memory_bytes", 0)};
    if (chdir(json_string(json, "folder", "")) != 0)
        return error_from_errno(error, "cannot enter a submission's folder");
    CommandEnd end = {0};
    GByteArray *output = g_byte_array_new();
    const bool ran = supervisor_run(&job, &end, output, error);
    reply->blob = g_byte_array_free_to_bytes(output);
    json_set_number(reply->json, "ending", end.ending);
    json_set_number(reply->json, "detail", end.detail);
    return ran;
}
