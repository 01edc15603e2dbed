/* Which device the program picks. Without a GPU in the machine, a probe is offered a made-up one,
 * and a program that finds no other device to its liking may be run again with the CPU as one. */
#include "layer.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_PLATFORMS = 16,
    MAX_DEVICES = 64
};

/* Set in the probe that is offered a GPU. Its handle is this variable's address. */
static cl_device_id gpu_model;
#define MADE_UP_GPU ((cl_device_id)(void *)&gpu_model)

static bool machine_has_gpu(void)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0, gpus = 0;
    driver->clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS && gpus == 0; i++)
        driver->clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 0, NULL, &gpus);
    return gpus > 0;
}

static bool cpu_poses(void)
{
    return getenv(RECORD_POSE_VARIABLE) && !machine_has_gpu();
}

cl_device_type devices_real_type(cl_device_type asked)
{
    return (asked & CL_DEVICE_TYPE_GPU) && cpu_poses() ? asked | CL_DEVICE_TYPE_CPU : asked;
}

void devices_note_choice(const Call *call, cl_uint count, const cl_device_id *devices)
{
    bool only_cpus = count > 0 && devices;
    for (cl_uint i = 0; only_cpus && i < count; i++) {
        cl_device_type type = 0;
        if (devices[i] != MADE_UP_GPU)
            driver->clGetDeviceInfo(devices[i], CL_DEVICE_TYPE, sizeof type, &type, NULL);
        only_cpus = (type & CL_DEVICE_TYPE_CPU) && !(type & CL_DEVICE_TYPE_GPU);
    }
    if (gpu_model) {
        probe->path = call->record.site;
        probe_end(only_cpus ? PROBE_FINISHED : PROBE_UNKNOWN);
    }
    if (!probe && only_cpus && machine_has_gpu())
        log_record((Record){.kind = RECORD_CPU_CHOSEN, .site = call->record.site}, NULL, 0);
}

static void offer_gpu_once(cl_platform_id platform)
{
    static bool offered;
    if (offered || probe || layer_is_plain)
        return;
    offered = true;
    cl_device_id model;
    if (machine_has_gpu() || driver->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &model, NULL))
        return;
    RecordProbe outcome = {0};
    if (probe_fork(&outcome, NULL, NULL))
        gpu_model = model;
    else if (outcome.ending == PROBE_FINISHED && outcome.calls == 1)
        log_record((Record){.kind = RECORD_CPU_CHOSEN, .site = outcome.path}, NULL, 0);
}

static cl_int list_with_gpu(cl_platform_id platform, cl_device_type type, cl_uint room,
                            cl_device_id *devices, cl_uint *count_out)
{
    cl_device_id all[MAX_DEVICES + 1];
    cl_uint count = 0;
    if (type != CL_DEVICE_TYPE_DEFAULT)
        driver->clGetDeviceIDs(platform, type, MAX_DEVICES, all, &count);
    count = count < MAX_DEVICES ? count : MAX_DEVICES;
    if (type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT))
        all[count++] = MADE_UP_GPU;
    if (devices)
        memcpy(devices, all, (count < room ? count : room) * sizeof *all);
    if (count_out)
        *count_out = count;
    return count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint room,
                             cl_device_id *devices, cl_uint *count)
{
    layer_enter();
    offer_gpu_once(platform);
    const cl_int status =
        gpu_model ? list_with_gpu(platform, type, room, devices, count)
                  : driver->clGetDeviceIDs(platform, devices_real_type(type), room, devices, count);
    layer_leave();
    return status;
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
                              size_t *size_out)
{
    const bool made_up = device == MADE_UP_GPU;
    const cl_int status =
        driver->clGetDeviceInfo(made_up ? gpu_model : device, name, size, value, size_out);
    if (status != CL_SUCCESS || !value)
        return status;
    if (name == CL_DEVICE_TYPE && (made_up || cpu_poses()))
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    /* A program that ranks devices by their size must find the GPU ahead. */
    if (made_up && name == CL_DEVICE_MAX_COMPUTE_UNITS)
        *(cl_uint *)value *= 16;
    if (made_up && name == CL_DEVICE_GLOBAL_MEM_SIZE)
        *(cl_ulong *)value *= 2;
    if (made_up && name == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)value = CL_FALSE;
    return status;
}

void devices_install(cl_icd_dispatch *table)
{
    table->clGetDeviceIDs = get_device_ids;
    table->clGetDeviceInfo = get_device_info;
}
