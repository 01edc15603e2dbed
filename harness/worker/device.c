/* Finds and opens devices. */
#include <dlfcn.h>
#include <libgen.h>
#include <stdlib.h>

#include "base/error.h"
#include "device/device.h"
#include "worker/worker.h"

enum {
    MAX_LISTED = 64,
};

const char *worker_status_name(cl_int status)
{
#define NAMED(code)                                                                                \
    case code:                                                                                     \
        return #code
    switch (status) {
        NAMED(CL_DEVICE_NOT_AVAILABLE);
        NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        NAMED(CL_OUT_OF_RESOURCES);
        NAMED(CL_OUT_OF_HOST_MEMORY);
        NAMED(CL_BUILD_PROGRAM_FAILURE);
        NAMED(CL_INVALID_BINARY);
        NAMED(CL_INVALID_BUILD_OPTIONS);
        NAMED(CL_INVALID_COMMAND_QUEUE);
        NAMED(CL_INVALID_BUFFER_SIZE);
        NAMED(CL_INVALID_KERNEL_NAME);
        NAMED(CL_INVALID_ARG_VALUE);
        NAMED(CL_INVALID_ARG_SIZE);
        NAMED(CL_INVALID_WORK_GROUP_SIZE);
        NAMED(CL_INVALID_WORK_ITEM_SIZE);
        NAMED(CL_INVALID_GLOBAL_WORK_SIZE);
    default:
        return "OpenCL error";
    }
}

bool worker_check(cl_int status, const char *action, GError **error)
{
    return status == CL_SUCCESS || error_set(error, ERROR_MACHINE, "cannot %s: %s (%d)", action,
                                             worker_status_name(status), status);
}

static cl_uint list_platforms(cl_platform_id *platforms)
{
    cl_uint count = 0;
    return clGetPlatformIDs(MAX_LISTED, platforms, &count) == CL_SUCCESS ? MIN(count, MAX_LISTED)
                                                                         : 0;
}

static cl_uint list_devices(cl_platform_id platform, cl_device_id *devices)
{
    cl_uint count = 0;
    const cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_LISTED, devices, &count);
    return status == CL_SUCCESS ? MIN(count, MAX_LISTED) : 0;
}

bool operation_preload(Worker *worker G_GNUC_UNUSED, const Message *request G_GNUC_UNUSED,
                       Message *reply G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    cl_platform_id platforms[MAX_LISTED];
    list_platforms(platforms);
    return true;
}

/* Narrower answers fill the low bytes. */
static cl_ulong device_number(cl_device_id device, cl_device_info name)
{
    cl_ulong value = 0;
    clGetDeviceInfo(device, name, sizeof value, &value, NULL);
    return GUINT64_FROM_LE(value);
}

/* An ICD object starts with a pointer to a table of the driver's functions. */
static char *driver_library(cl_platform_id platform)
{
    Dl_info place = {0};
    void *get_platform_info = (*(void ***)platform)[1];
    return dladdr(get_platform_info, &place) ? realpath(place.dli_fname, NULL) : NULL;
}

static void describe_device(Device *out, cl_platform_id platform, cl_device_id device)
{
    g_autofree char *library = driver_library(platform);
    SET_TEXT(out->folder, library ? dirname(library) : NULL);
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof(Name) - 1, out->platform, NULL);
    clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof(Name) - 1, out->name, NULL);
    clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof(Name) - 1, out->version, NULL);
    g_strstrip(out->name);
    g_strstrip(out->version);
    out->flushes_denormals = !(device_number(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM);
    out->facts = (clg_device){
        .is_gpu = !(device_number(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU),
        .compute_units = device_number(device, CL_DEVICE_MAX_COMPUTE_UNITS),
        .max_group_size = device_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        .local_bytes = device_number(device, CL_DEVICE_LOCAL_MEM_SIZE),
        .cache_bytes = device_number(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
        .max_buffer_bytes = device_number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
    };
}

bool operation_describe(Worker *worker G_GNUC_UNUSED, const Message *request G_GNUC_UNUSED,
                        Message *reply, GError **error G_GNUC_UNUSED)
{
    Devices found = {0};
    cl_platform_id platforms[MAX_LISTED];
    for (cl_uint p = 0, platform_count = list_platforms(platforms); p < platform_count; p++) {
        cl_device_id devices[MAX_LISTED];
        for (cl_uint d = 0, count = list_devices(platforms[p], devices); d < count; d++) {
            Device *device = LIST_ADD(found);
            device->index = d;
            describe_device(device, platforms[p], devices[d]);
        }
    }
    reply->blob = g_bytes_new_take(found.items, found.count * sizeof(Device));
    return true;
}

/* By name, since a confined worker may see fewer platforms than were described. */
static cl_platform_id find_platform(const char *wanted)
{
    cl_platform_id platforms[MAX_LISTED];
    for (cl_uint i = 0, count = list_platforms(platforms); i < count; i++) {
        char name[256] = "";
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
        if (g_str_equal(name, wanted))
            return platforms[i];
    }
    return NULL;
}

bool operation_open(Worker *worker, const Message *request, Message *reply G_GNUC_UNUSED,
                    GError **error)
{
    const char *name = json_string(request->json, "platform", "");
    const cl_uint index = json_number(request->json, "device", 0);
    cl_device_id devices[MAX_LISTED];
    worker->platform = find_platform(name);
    if (!worker->platform || index >= list_devices(worker->platform, devices))
        return error_set(error, ERROR_MACHINE, "a worker cannot reach the device of %s", name);
    worker->device = devices[index];
    worker->shares_memory = device_number(worker->device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
    cl_int status;
    worker->context = clCreateContext(NULL, 1, &worker->device, NULL, NULL, &status);
    return worker_check(status, "open the device", error);
}
