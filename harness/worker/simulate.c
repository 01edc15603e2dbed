/* Runs a plan on Oclgrind, and collects what it logs. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "worker/compile.h"
#include "worker/execute.h"

#define LOG_FILE "simulation.log"

enum {
    MAX_LOG_BYTES = 8 << 20,
};

bool operation_warm_simulator(Worker *worker, const Message *request G_GNUC_UNUSED,
                              Message *reply G_GNUC_UNUSED, GError **error)
{
    static const char source[] =
        "kernel void clgrade_locate(global ulong *out, global char *p) { *out = (ulong)p; }";
    cl_int status;
    worker->locator = clCreateKernel(compile_source(worker, source, strlen(source), "", &status),
                                     "clgrade_locate", &status);
    return worker_check(status, "build a trivial kernel", error);
}

/* The log speaks of addresses, and only a kernel can tell which buffer is at which. */
static bool locate_buffers(Worker *worker, cJSON *addresses, GError **error)
{
    cl_int status = CL_SUCCESS;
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

/* Oclgrind logs to standard error, and kernels print to standard output. */
static bool start_log(GError **error)
{
    g_auto(Descriptor) log = open(LOG_FILE, O_RDWR | O_CREAT | O_TRUNC, 0600);
    return (log >= 0 && dup2(log, STDERR_FILENO) >= 0) ||
           error_from_errno(error, "cannot open the simulator's log");
}

bool operation_simulate(Worker *worker, const Message *request, Message *reply, GError **error)
{
    if (!start_log(error) || !operation_prepare(worker, request, reply, error) ||
        !locate_buffers(worker, json_set(reply->json, "addresses", cJSON_CreateArray()), error) ||
        !operation_run(worker, request, reply, error))
        return false;
    reply->blob = file_read(LOG_FILE, MAX_LOG_BYTES, error);
    return reply->blob;
}

bool operation_simulate_groups(Worker *worker, const Message *request, Message *reply,
                               GError **error)
{
    if (!start_log(error) || (!worker->execution && !execution_start(worker, error)))
        return false;
    Execution *execution = worker->execution;
    g_free(execution->plan);
    const clg_plan *plan = execution->plan =
        g_memdup2(g_bytes_get_data(request->blob, NULL), g_bytes_get_size(request->blob));
    cl_int status = CL_SUCCESS;
    for (guint32 i = 0; i < plan->buffer_count && status == CL_SUCCESS; i++) {
        DeviceBuffer *buffer = &execution->buffers[i];
        g_auto(Descriptor) shared = request->descriptors[i];
        const size_t offset = cJSON_GetArrayItem(json_get(request->json, "offsets"), i)->valueint;
        if (buffer->host)
            munmap(buffer->host, buffer->bytes);
        buffer->bytes = offset + plan->buffers[i].bytes;
        /* Private, so only the pages that the groups write are copied. */
        buffer->host = mmap(NULL, buffer->bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_NORESERVE, shared, 0);
        if (buffer->host == MAP_FAILED)
            return error_from_errno(error, "cannot map a buffer");
        buffer->argument =
            clCreateBuffer(worker->context, CL_MEM_USE_HOST_PTR, plan->buffers[i].bytes,
                           (char *)buffer->host + offset, &status);
    }
    if (!worker_check(status, "create a buffer", error) ||
        !execution_find_kernel(worker, plan->steps[0].kernel, error) ||
        !locate_buffers(worker, json_set(reply->json, "addresses", cJSON_CreateArray()), error) ||
        !worker_check(execution_launch(execution, plan->steps, NULL) ?: clFinish(execution->queue),
                      "simulate a launch", error))
        return false;
    reply->blob = file_read(LOG_FILE, MAX_LOG_BYTES, error);
    return reply->blob;
}

/* Oclgrind chooses its checks when a context is created. */
bool operation_stop_tracking(Worker *worker, const Message *request, Message *reply, GError **error)
{
    g_unsetenv("OCLGRIND_UNINITIALIZED");
    cl_int status;
    worker->context = clCreateContext(NULL, 1, &worker->device, NULL, NULL, &status);
    return worker_check(status, "open the simulator", error) &&
           operation_warm_simulator(worker, request, reply, error);
}

bool operation_only_groups(Worker *worker, const Message *request, Message *reply, GError **error)
{
    g_unsetenv("OCLGRIND_DATA_RACES");
    g_unsetenv("OCLGRIND_PLUGINS");
    g_setenv("OCLGRIND_QUICK", "1", true);
    return operation_stop_tracking(worker, request, reply, error);
}
