#include "device/device.h"

#include <string.h>

#include "base/error.h"

static void device_free(void *data)
{
    Device *device = data;
    g_free(device->name);
    g_free(device->driver);
    g_free(device->platform);
    g_free(device->library);
    g_free(device);
}

static Device *device_from_json(const cJSON *json)
{
    Device *device = g_new(Device, 1);
    const bool is_cpu = json_flag(json, "is_cpu");
    *device = (Device){
        .name = g_strdup(json_string(json, "name", "")),
        .driver = g_strdup(json_string(json, "driver", "")),
        .platform = g_strdup(json_string(json, "platform_name", "")),
        .library = g_strdup(json_string(json, "library", NULL)),
        .index = json_number(json, "index", 0),
        .is_pocl = is_cpu && json_string_is(json, "platform_name", "Portable Computing Language"),
        .is_nvidia = json_string_is(json, "platform_name", "NVIDIA CUDA"),
        .flushes_denormals = !json_flag(json, "keeps_denormals"),
        .facts = {.is_gpu = !is_cpu,
                  .compute_units = json_number(json, "compute_units", 1),
                  .max_group_size = json_number(json, "max_group_size", 1),
                  .local_bytes = json_number(json, "local_bytes", 0),
                  .cache_bytes = json_number(json, "cache_bytes", 0),
                  .max_buffer_bytes = json_number(json, "max_buffer_bytes", 0)},
    };
    /* GPU drivers report the first-level caches. The last level has up to 512 KiB for each unit. */
    if (!is_cpu)
        device->facts.cache_bytes =
            MAX(device->facts.cache_bytes, device->facts.compute_units << 19);
    return device;
}

GPtrArray *device_list(Process *worker, GError **error)
{
    g_autoptr(Message) request = message_new("describe");
    g_autoptr(GError) cause = NULL;
    g_autoptr(Message) reply = process_call(worker, request, LIMITS_TRUSTED, &cause);
    if (!reply) {
        g_autofree char *output = process_output(worker);
        error_set(error, ERROR_MACHINE, "cannot list the OpenCL devices: %s %s", cause->message,
                  g_strstrip(output));
        return NULL;
    }
    GPtrArray *devices = g_ptr_array_new_with_free_func(device_free);
    JSON_FOREACH (json, json_get(reply->json, "devices"))
        g_ptr_array_add(devices, device_from_json(json));
    return devices;
}

static bool matches(const Device *device, const char *wanted)
{
    g_autofree char *description =
        g_strjoin(" ", device->name, device->platform, device->is_pocl ? "POCL" : "", NULL);
    if (g_ascii_strcasecmp(wanted, "gpu") == 0 || g_ascii_strcasecmp(wanted, "cpu") == 0)
        return device->facts.is_gpu == (g_ascii_tolower(*wanted) == 'g');
    return strcasestr(description, wanted);
}

static const Device *first_match(const GPtrArray *devices, const char *wanted)
{
    for (guint i = 0; i < devices->len; i++)
        if (matches(devices->pdata[i], wanted))
            return devices->pdata[i];
    return NULL;
}

const Device *device_choose(const GPtrArray *devices, const char *wanted, GError **error)
{
    if (devices->len == 0) {
        error_set(error, ERROR_MACHINE,
                  "no OpenCL device was found. Install your GPU's OpenCL driver, or POCL for the "
                  "CPU: sudo apt-get install pocl-opencl-icd");
        return NULL;
    }
    if (!wanted)
        return first_match(devices, "gpu") ?: first_match(devices, "POCL") ?: devices->pdata[0];
    const Device *device = first_match(devices, wanted);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < devices->len; i++)
        g_string_append_printf(names, "%s\"%s\"", i ? ", " : "",
                               ((Device *)devices->pdata[i])->name);
    if (!device)
        error_set(error, ERROR_USAGE, "no device matches \"%s\"; this machine has %s", wanted,
                  names->str);
    return device;
}

const Device *device_twin(const GPtrArray *devices, const Device *device, int number)
{
    for (guint i = 0; i < devices->len; i++) {
        const Device *other = devices->pdata[i];
        /* A driver that is registered twice lists the same device twice. */
        const bool is_repeat = other != device && other->index <= device->index;
        if (!is_repeat && g_str_equal(other->name, device->name) &&
            g_str_equal(other->platform, device->platform) && number-- == 0)
            return other;
    }
    return NULL;
}

int device_host_cores(const Device *device)
{
    return device->facts.is_gpu ? 1 : MAX(device->facts.compute_units, 1);
}
