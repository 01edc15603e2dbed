/* The entry points: the loader's two, and those of libc for which the layer is also preloaded. */
#include "layer.h"

#include <assert.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

const cl_icd_dispatch *driver;

EXPORTED cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_out)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (name != CL_LAYER_API_VERSION || (value && size < sizeof version))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, &version, sizeof version);
    if (size_out)
        *size_out = sizeof version;
    return CL_SUCCESS;
}

EXPORTED cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                            const cl_icd_dispatch **table_out)
{
    static cl_icd_dispatch table;
    const cl_uint known = sizeof table / sizeof(void *);
    *count_out = count < known ? count : known;
    memcpy(&table, target, *count_out * sizeof(void *));
    driver = target;
    objects_install(&table);
    commands_install(&table);
    devices_install(&table);
    rectangles_install(&table);
    *table_out = &table;
    return CL_SUCCESS;
}

static void *note_clock(void **next, const char *name)
{
    if (layer_in_program_code())
        log_record((Record){.kind = RECORD_CLOCK}, NULL, 0);
    if (!*next)
        *next = dlsym(RTLD_NEXT, name);
    return *next;
}

EXPORTED int clock_gettime(clockid_t id, struct timespec *now)
{
    static void *next;
    return ((typeof(clock_gettime) *)note_clock(&next, __func__))(id, now);
}

EXPORTED int gettimeofday(struct timeval *restrict now, void *restrict zone)
{
    static void *next;
    return ((typeof(gettimeofday) *)note_clock(&next, __func__))(now, zone);
}

/* A fork's processor time starts from zero, and a probe must not print a time below zero. */
EXPORTED clock_t clock(void)
{
    static void *next;
    static _Atomic clock_t before_fork;
    const clock_t used = ((typeof(clock) *)note_clock(&next, __func__))();
    if (probe)
        return before_fork + used;
    before_fork = used;
    return used;
}

/* In the sandbox a forked process cannot raise SIGABRT, so giving up would look like a crash. */
static void *note_giving_up(const char *name)
{
    if (probe)
        probe_end(PROBE_STOPPED);
    return dlsym(RTLD_NEXT, name);
}

EXPORTED void abort(void)
{
    ((typeof(abort) *)note_giving_up(__func__))();
    __builtin_trap();
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
EXPORTED void __assert_fail(const char *claim, const char *file, unsigned line, const char *caller)
{
    ((typeof(__assert_fail) *)note_giving_up(__func__))(claim, file, line, caller);
    __builtin_trap();
}
