/* Builds programs for a device, and loads their binaries. */
#include <string.h>

#include "base/text.h"
#include "worker/cuda.h"
#include "worker/ptx.h"
#include "worker/slim.h"
#include "worker/worker.h"

static char *build_log(const Worker *worker, cl_program program)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, worker->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    g_autofree char *log = g_malloc0(size + 1);
    clGetProgramBuildInfo(program, worker->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return text_shorten(log, MESSAGE_MAX_LOG_BYTES);
}

/* Followed by a NUL that its size does not count. */
static GBytes *program_binary(cl_program program, cl_int *status)
{
    size_t size = 0;
    *status = clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = g_malloc0(size + 1);
    if (*status == CL_SUCCESS)
        *status = clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    return g_bytes_new_take(binary, size);
}

static cl_program build_binary(const Worker *worker, const void *binary, size_t size,
                               const char *options, cl_int *status)
{
    cl_program program = clCreateProgramWithBinary(worker->context, 1, &worker->device, &size,
                                                   (const unsigned char *[]){binary}, NULL, status);
    if (program)
        *status = clBuildProgram(program, 1, &worker->device, options, NULL, NULL);
    return program;
}

static char *mended_ptx(const Worker *worker, cl_program failed)
{
    g_autofree char *log = build_log(worker, failed);
    cl_int status;
    g_autoptr(GBytes) ptx =
        strstr(log, "ptxas application ptx input") ? program_binary(failed, &status) : NULL;
    return ptx ? ptx_mend(g_bytes_get_data(ptx, NULL)) : NULL;
}

static cl_program compile_source(const Worker *worker, const char *text, size_t size,
                                 const char *options, cl_int *status)
{
    cl_program program = clCreateProgramWithSource(worker->context, 1, &text, &size, status);
    if (program)
        *status = clBuildProgram(program, 1, &worker->device, options, NULL, NULL);
    g_autofree char *ptx = *status == CL_BUILD_PROGRAM_FAILURE ? mended_ptx(worker, program) : NULL;
    if (!ptx)
        return program;
    program = build_binary(worker, ptx, strlen(ptx) + 1, options, status);
    /* Any fault that is left comes from the source. */
    if (*status == CL_INVALID_BINARY && program)
        *status = CL_BUILD_PROGRAM_FAILURE;
    return program;
}

bool operation_warm(Worker *worker, const Message *request G_GNUC_UNUSED, Message *reply,
                    GError **error)
{
    static const char source[] = "kernel void warm(global int *p) { p[get_global_id(0)] = 0; }";
    slim_to_usual();
    cl_int status;
    compile_source(worker, source, strlen(source), "", &status);
    reply->blob = slim_usual_library();
    return worker_check(status, "build a trivial kernel", error);
}

/* The driver's log has the registers and spills, as it has for OpenCL C. */
static void build_cuda(const Worker *worker, GBytes *source, const char *options, Message *reply)
{
    g_autofree char *text = g_strndup(g_bytes_get_data(source, NULL), g_bytes_get_size(source));
    g_autofree char *log = NULL;
    g_autofree char *ptx = cuda_to_ptx(text, options, &log);
    cl_int status = CL_BUILD_PROGRAM_FAILURE;
    cl_program program =
        ptx ? build_binary(worker, ptx, strlen(ptx) + 1, "-cl-nv-verbose", &status) : NULL;
    g_autofree char *shown =
        program ? build_log(worker, program) : text_shorten(log, MESSAGE_MAX_LOG_BYTES);
    json_set_string(reply->json, "log", shown);
    json_set_flag(reply->json, "built", status == CL_SUCCESS);
    if (ptx)
        reply->blob = g_bytes_new(ptx, strlen(ptx) + 1);
}

bool operation_build(Worker *worker, const Message *request, Message *reply, GError **error)
{
    const char *options = json_string(request->json, "options", "");
    if (json_flag(request->json, "is_cuda")) {
        build_cuda(worker, request->blob, options, reply);
        return true;
    }
    cl_int status;
    cl_program program = compile_source(worker, g_bytes_get_data(request->blob, NULL),
                                        g_bytes_get_size(request->blob), options, &status);
    if (status != CL_BUILD_PROGRAM_FAILURE && !worker_check(status, "build", error))
        return false;
    g_autofree char *log = build_log(worker, program);
    json_set_string(reply->json, "log", log);
    json_set_flag(reply->json, "built", status == CL_SUCCESS);
    if (status != CL_SUCCESS)
        return true;
    reply->blob = program_binary(program, &status);
    return worker_check(status, "get the program's binary", error);
}

bool operation_load(Worker *worker, const Message *request, Message *reply G_GNUC_UNUSED,
                    GError **error)
{
    cl_int status;
    cl_program program = build_binary(worker, g_bytes_get_data(request->blob, NULL),
                                      g_bytes_get_size(request->blob), "", &status);
    g_ptr_array_add(worker->programs, program);
    /* rusticl starts a thread for a queue, which a CPU's runner cannot do once it is sealed. */
    return worker_check(status, "load the program's binary", error) &&
           execution_start(worker, error);
}
