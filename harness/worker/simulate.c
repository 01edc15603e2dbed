/* Runs a plan on Oclgrind, and collects what it logs. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "worker/compile.h"
#include "worker/execute.h"

enum {
    MAX_LOG_BYTES = 8 << 20,
};

/* The log speaks of addresses, and only a kernel can tell which buffer is at which. */
static bool locate_buffers(Worker *worker, cJSON *addresses, GError **error)
{
    static const char source[] =
        "kernel void clgrade_locate(global ulong *out, global char *p) { *out = (ulong)p; }";
    cl_int status = CL_SUCCESS;
    if (!worker->locator)
        worker->locator = clCreateKernel(
            compile_source(worker, source, strlen(source), "", &status), "clgrade_locate", &status);
    const Execution *execution = worker->execution;
    cl_ulong address = 0;
    cl_mem out = clCreateBuffer(worker->context, 0, sizeof address, NULL, NULL);
    for (guint32 i = 0; i < execution->plan->buffer_count && status == CL_SUCCESS; i++) {
        clSetKernelArg(worker->locator, 0, sizeof(cl_mem), &out);
        clSetKernelArg(worker->locator, 1, sizeof(cl_mem), &execution->buffers[i].argument);
        status = clEnqueueTask(execution->queue, worker->locator, 0, NULL, NULL)
                     ?: clEnqueueReadBuffer(execution->queue, out, true, 0, sizeof address,
                                            &address, 0, NULL, NULL);
        cJSON_AddItemToArray(addresses, cJSON_CreateNumber(address));
        /* Oclgrind's record of what is initialised outlives a buffer, and the next buffer at that
         * address would inherit it with the wrong size. So no simulated buffer is ever freed. */
        clRetainMemObject(execution->buffers[i].argument);
    }
    return worker_check(status, "locate the simulated buffers", error);
}

bool operation_simulate(Worker *worker, const Message *request, Message *reply, GError **error)
{
    /* Oclgrind logs to standard error, and kernels print to standard output. */
    g_auto(Descriptor) log = open("simulation.log", O_RDWR | O_CREAT | O_TRUNC, 0600);
    if (log < 0 || dup2(log, STDERR_FILENO) < 0)
        return error_from_errno(error, "cannot open the simulator's log");
    if (!operation_prepare(worker, request, reply, error) ||
        !locate_buffers(worker, json_set(reply->json, "addresses", cJSON_CreateArray()), error) ||
        !operation_run(worker, request, reply, error))
        return false;
    reply->blob = file_read("simulation.log", MAX_LOG_BYTES, error);
    return reply->blob;
}

/* Oclgrind chooses its checks when a context is created. */
bool operation_stop_tracking(Worker *worker, const Message *request G_GNUC_UNUSED,
                             Message *reply G_GNUC_UNUSED, GError **error)
{
    g_unsetenv("OCLGRIND_UNINITIALIZED");
    cl_int status;
    worker->context = clCreateContext(NULL, 1, &worker->device, NULL, NULL, &status);
    return worker_check(status, "open the simulator", error);
}
