#include "worker/compile.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "worker/signature.h"
#include "worker/slim.h"

enum {
    MAX_LOG_BYTES = 64 << 10,
};

cl_program compile_source(const Worker *worker, const char *text, size_t size, const char *options,
                          cl_int *status)
{
    cl_program program = clCreateProgramWithSource(worker->context, 1, &text, &size, status);
    if (program)
        *status = clBuildProgram(program, 1, &worker->device, options, NULL, NULL);
    return program;
}

static char *build_log(const Worker *worker, cl_program program)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, worker->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    g_autofree char *log = g_malloc0(size + 1);
    clGetProgramBuildInfo(program, worker->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return text_shorten(log, MAX_LOG_BYTES);
}

static size_t binary_size(cl_program program, cl_int *status)
{
    size_t size = 0;
    *status = clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    return size;
}

bool operation_warm(Worker *worker, const Message *request G_GNUC_UNUSED,
                    Message *reply G_GNUC_UNUSED, GError **error)
{
    static const char source[] = "kernel void warm(global int *p) { p[get_global_id(0)] = 0; }";
    slim_to_usual();
    cl_int status;
    compile_source(worker, source, strlen(source), "", &status);
    return worker_check(status, "build a trivial kernel", error);
}

bool operation_build(Worker *worker, const Message *request, Message *reply, GError **error)
{
    const char *options = json_string(request->json, "options", "");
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
    g_ptr_array_add(worker->programs, program);
    return worker->simulates ||
           signature_describe(worker, program, request->blob, options,
                              json_set(reply->json, "kernels", cJSON_CreateArray()), error);
}

bool operation_extract(Worker *worker, const Message *request, Message *reply, GError **error)
{
    cl_program program = worker->programs->pdata[(int)json_number(request->json, "program", 0)];
    cl_int status;
    const size_t size = binary_size(program, &status);
    unsigned char *binary = g_malloc0(size);
    reply->blob = g_bytes_new_take(binary, size);
    if (status == CL_SUCCESS)
        status = clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    return worker_check(status, "get the program's binary", error);
}

bool operation_load(Worker *worker, const Message *request, Message *reply G_GNUC_UNUSED,
                    GError **error)
{
    size_t size = 0;
    const unsigned char *binary = g_bytes_get_data(request->blob, &size);
    cl_int status;
    cl_program program = clCreateProgramWithBinary(worker->context, 1, &worker->device, &size,
                                                   &binary, NULL, &status);
    if (program)
        status = clBuildProgram(program, 1, &worker->device, "", NULL, NULL);
    g_ptr_array_add(worker->programs, program);
    return worker_check(status, "load the program's binary", error);
}
