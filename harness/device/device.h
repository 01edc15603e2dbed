/* device.h: the OpenCL devices, as a worker describes them. */
#pragma once

#include "base/json.h"
#include "sandbox/process.h"
#include "task/clgrade_task.h"

typedef struct {
    char *name, *driver, *platform;
    char *library; /* The driver's file; may be NULL. */
    int index;     /* Within its platform. */
    bool is_pocl, is_nvidia;
    bool flushes_denormals;
    clg_device facts;
} Device;

/* An array of Device, which may be empty. */
GPtrArray *device_list(Process *worker, GError **error);

/* The first whose name, platform or kind ("cpu", "gpu") contains wanted; with NULL, a GPU if there
 * is one. */
const Device *device_choose(const GPtrArray *devices, const char *wanted, GError **error);

/* Counts the devices of the same model from 0; NULL past the last. Another model's figures would
 * not be comparable. */
const Device *device_twin(const GPtrArray *devices, const Device *device, int number);

/* How many of this machine's cores a run on the device keeps busy. */
int device_host_cores(const Device *device);
