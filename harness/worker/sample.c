/* Gets the warp plugin's counts, and runs two groups of a full-sized launch for it. */
#include <dlfcn.h>
#include <sys/mman.h>

#include "base/error.h"
#include "worker/execute.h"

bool operation_report_warps(Worker *worker G_GNUC_UNUSED, const Message *request G_GNUC_UNUSED,
                            Message *reply, GError **error G_GNUC_UNUSED)
{
    void *plugin = dlopen(g_getenv("OCLGRIND_PLUGINS"), RTLD_NOW | RTLD_NOLOAD);
    cJSON *(*take_report)(void) = plugin ? dlsym(plugin, "tally_take_report") : NULL;
    json_set(reply->json, "warps", take_report ? take_report() : NULL);
    return true;
}

/* The checkers keep state for every byte, so the sample needs a context that lacks them. */
static bool reopen_unchecked(Worker *worker, Message *reply, GError **error)
{
    g_unsetenv("OCLGRIND_DATA_RACES");
    g_unsetenv("OCLGRIND_UNINITIALIZED");
    g_setenv("OCLGRIND_QUICK", "1", true);
    cl_int status;
    worker->context = clCreateContext(NULL, 1, &worker->device, NULL, NULL, &status);
    if (!worker_check(status, "open the simulator", error))
        return false;
    const guint count = worker->programs->len;
    for (guint i = 0; i < count; i++) {
        g_autoptr(Message) transfer = message_new(NULL);
        json_set_number(transfer->json, "program", i);
        if (!operation_extract(worker, transfer, transfer, error) ||
            !operation_load(worker, transfer, reply, error))
            return false;
    }
    g_ptr_array_remove_range(worker->programs, 0, count);
    return true;
}

/* The worker is of no further use afterwards, so nothing is released. */
bool operation_sample_warps(Worker *worker, const Message *request, Message *reply, GError **error)
{
    const clg_plan *plan = g_bytes_get_data(request->blob, NULL);
    if (!reopen_unchecked(worker, reply, error) || !execution_start(worker, error) ||
        !execution_find_kernel(worker, plan->steps[0].kernel, error))
        return false;
    Execution *execution = worker->execution;
    cl_int status = CL_SUCCESS;
    for (guint32 i = 0; i < plan->buffer_count && status == CL_SUCCESS; i++) {
        /* Only the few pages that the groups touch ever exist. */
        void *zeros = mmap(NULL, plan->buffers[i].bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (zeros == MAP_FAILED)
            return error_from_errno(error, "cannot map a buffer");
        madvise(zeros, plan->buffers[i].bytes, MADV_NOHUGEPAGE);
        execution->buffers[i].argument = clCreateBuffer(worker->context, CL_MEM_USE_HOST_PTR,
                                                        plan->buffers[i].bytes, zeros, &status);
    }
    status = status ?: execution_launch(execution, plan->steps, NULL) ?: clFinish(execution->queue);
    return worker_check(status, "sample the launch", error) &&
           operation_report_warps(worker, request, reply, error);
}
