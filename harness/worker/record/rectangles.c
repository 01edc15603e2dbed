/* A rectangle of whole rows is one run of bytes, and is recorded as the plain transfer that it is.
 */
#include "layer.h"

#define EVENT_PARAMETERS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define EVENTS wait_count, wait_list, event
#define PITCH_PARAMETERS size_t row, size_t slice, size_t other_row, size_t other_slice
#define PITCHES row, slice, other_row, other_slice

static const cl_icd_dispatch *wrappers;

/* Where the run starts, or -1 if the rectangle has gaps. */
static ptrdiff_t run_start(const size_t *origin, const size_t *region, size_t row, size_t slice)
{
    if (!origin || !region)
        return -1;
    row = row ?: region[0];
    slice = slice ?: row * region[1];
    if ((row != region[0] && region[1] > 1) || (slice != region[0] * region[1] && region[2] > 1))
        return -1;
    return (ptrdiff_t)(origin[2] * slice + origin[1] * row + origin[0]);
}

static size_t bytes_of(const size_t *region)
{
    return region[0] * region[1] * region[2];
}

static cl_int read_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                             const size_t *origin, const size_t *host_origin, const size_t *region,
                             PITCH_PARAMETERS, void *data, EVENT_PARAMETERS)
{
    const ptrdiff_t from = run_start(origin, region, row, slice),
                    to = run_start(host_origin, region, other_row, other_slice);
    if (from >= 0 && to >= 0)
        return wrappers->clEnqueueReadBuffer(queue, buffer, blocking, from, bytes_of(region),
                                             (char *)data + to, EVENTS);
    log_undescribed("clEnqueueReadBufferRect");
    return driver->clEnqueueReadBufferRect(queue, buffer, blocking, origin, host_origin, region,
                                           PITCHES, data, EVENTS);
}

static cl_int write_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                              const size_t *origin, const size_t *host_origin, const size_t *region,
                              PITCH_PARAMETERS, const void *data, EVENT_PARAMETERS)
{
    const ptrdiff_t to = run_start(origin, region, row, slice),
                    from = run_start(host_origin, region, other_row, other_slice);
    if (from >= 0 && to >= 0)
        return wrappers->clEnqueueWriteBuffer(queue, buffer, blocking, to, bytes_of(region),
                                              (const char *)data + from, EVENTS);
    log_undescribed("clEnqueueWriteBufferRect");
    return driver->clEnqueueWriteBufferRect(queue, buffer, blocking, origin, host_origin, region,
                                            PITCHES, data, EVENTS);
}

static cl_int copy_rectangle(cl_command_queue queue, cl_mem source, cl_mem target,
                             const size_t *origin, const size_t *target_origin,
                             const size_t *region, PITCH_PARAMETERS, EVENT_PARAMETERS)
{
    const ptrdiff_t from = run_start(origin, region, row, slice),
                    to = run_start(target_origin, region, other_row, other_slice);
    if (from >= 0 && to >= 0)
        return wrappers->clEnqueueCopyBuffer(queue, source, target, from, to, bytes_of(region),
                                             EVENTS);
    log_undescribed("clEnqueueCopyBufferRect");
    return driver->clEnqueueCopyBufferRect(queue, source, target, origin, target_origin, region,
                                           PITCHES, EVENTS);
}

void rectangles_install(cl_icd_dispatch *table)
{
    wrappers = table;
    table->clEnqueueReadBufferRect = read_rectangle;
    table->clEnqueueWriteBufferRect = write_rectangle;
    table->clEnqueueCopyBufferRect = copy_rectangle;
}
