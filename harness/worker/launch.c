/* Compiles and calls a submission's launch.c. */
#include <dlfcn.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "job/plan.h"
#include "sandbox/process.h"
#include "worker/worker.h"

typedef void LaunchFunction(clg_plan *plan, const clg_shape *shape, const clg_device *device);

bool operation_build_launch(Worker *worker G_GNUC_UNUSED, const Message *request, Message *reply,
                            GError **error)
{
    JSON_FOREACH (header, json_get(request->json, "headers"))
        if (!file_write(header->string, header->valuestring, strlen(header->valuestring), error))
            return false;
    if (!file_write("source.c", g_bytes_get_data(request->blob, NULL),
                    g_bytes_get_size(request->blob), error))
        return false;
    /* Leaving descriptors open lets GLib use posix_spawn, which needs no /proc. */
    char *argv[] = {"/usr/bin/cc",
                    "-shared",
                    "-fPIC",
                    "-pipe",
                    "-fmax-errors=20",
                    "-Werror=implicit-function-declaration",
                    "-Wl,--no-undefined,--require-defined=launch",
                    "-include",
                    "clgrade_plan.h",
                    "source.c",
                    "-lm",
                    "-o",
                    "launch.so",
                    NULL};
    g_autofree char *log = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, argv, NULL, G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, NULL, &log,
                      &status, error))
        return false;
    g_autofree char *shown = text_shorten(log, MESSAGE_MAX_LOG_BYTES);
    json_set_string(reply->json, "log", shown);
    json_set_flag(reply->json, "built", status == 0);
    return true;
}

bool operation_plan(Worker *worker, const Message *request, Message *reply, GError **error)
{
    /* Loading runs the student's constructors, so it waits until the worker is sealed. */
    void *library = worker->launch ? NULL : dlopen("./launch.so", RTLD_NOW);
    if (library)
        worker->launch = dlsym(library, "launch");
    if (!worker->launch) {
        g_set_error_literal(error, PROCESS_ERROR, PROCESS_CRASH, dlerror() ?: "no launch()");
        return false;
    }
    const clg_shape *shape = g_bytes_get_data(request->blob, NULL);
    const clg_device *device = (const clg_device *)(shape + 1);
    g_autoptr(clg_plan) plan = plan_with_room((const clg_plan *)(device + 1));
    ((LaunchFunction *)worker->launch)(plan, shape, device);
    reply->blob = plan_to_bytes(plan);
    return true;
}
