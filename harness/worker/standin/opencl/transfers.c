/* The commands that move data. */
#include "worker/standin/opencl/driver.h"

#define NOT_READABLE (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)
#define NOT_WRITABLE (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)

static cl_int check_range(cl_command_queue queue, cl_mem memory, size_t offset, size_t bytes,
                          cl_mem_flags forbidden)
{
    if (!handle_is(memory, KIND_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    if (memory->handle.context != queue->handle.context)
        return CL_INVALID_CONTEXT;
    if (offset > memory->bytes || bytes > memory->bytes - offset)
        return CL_INVALID_VALUE;
    return memory->flags & forbidden ? CL_INVALID_OPERATION : CL_SUCCESS;
}

/* Returns from the command unless it may use that part of the buffer. */
#define REQUIRE_RANGE(memory, offset, bytes, forbidden, is_valid)                                  \
    do {                                                                                           \
        const cl_int refusal = command_check(queue, wait_count, wait_list)                         \
                                   ?: check_range(queue, memory, offset, bytes, forbidden);        \
        if (refusal != CL_SUCCESS || !(is_valid))                                                  \
            return refusal ?: CL_INVALID_VALUE;                                                    \
    } while (0)

static cl_int read_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocking G_GNUC_UNUSED,
                          size_t offset, size_t bytes, void *data, EVENT_PARAMETERS)
{
    BACKEND_LOCKED;
    REQUIRE_RANGE(memory, offset, bytes, NOT_READABLE, data);
    memmove(data, buffer_read(memory->buffer) + memory->offset + offset, bytes);
    return command_finish(queue, CL_COMMAND_READ_BUFFER, bytes, event);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocking G_GNUC_UNUSED,
                           size_t offset, size_t bytes, const void *data, EVENT_PARAMETERS)
{
    BACKEND_LOCKED;
    REQUIRE_RANGE(memory, offset, bytes, NOT_WRITABLE, data);
    memmove(buffer_overwrite(memory->buffer, bytes) + memory->offset + offset, data, bytes);
    return command_finish(queue, CL_COMMAND_WRITE_BUFFER, bytes, event);
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                          size_t to_offset, size_t bytes, EVENT_PARAMETERS)
{
    BACKEND_LOCKED;
    REQUIRE_RANGE(from, from_offset, bytes, 0, true);
    REQUIRE_RANGE(to, to_offset, bytes, 0, true);
    from_offset += from->offset;
    to_offset += to->offset;
    if (from->buffer == to->buffer && from_offset < to_offset + bytes &&
        to_offset < from_offset + bytes)
        return CL_MEM_COPY_OVERLAP;
    buffer_copy(to->buffer, to_offset, from->buffer, from_offset, bytes);
    return command_finish(queue, CL_COMMAND_COPY_BUFFER, bytes, event);
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem memory, const void *pattern, size_t period,
                          size_t offset, size_t bytes, EVENT_PARAMETERS)
{
    BACKEND_LOCKED;
    const bool is_pattern = pattern && period && sizeof(cl_long16) % period == 0;
    REQUIRE_RANGE(memory, offset, bytes, 0, is_pattern && (offset | bytes) % period == 0);
    char *data = buffer_overwrite(memory->buffer, bytes) + memory->offset + offset;
    memcpy(data, pattern, MIN(period, bytes));
    for (size_t done = period; done < bytes; done *= 2)
        memcpy(data + done, data, MIN(done, bytes - done));
    return command_finish(queue, CL_COMMAND_FILL_BUFFER, bytes, event);
}

static cl_int map_range(cl_command_queue queue, cl_mem memory, cl_map_flags flags, size_t offset,
                        size_t bytes, EVENT_PARAMETERS)
{
    const cl_mem_flags forbidden =
        (flags & CL_MAP_READ ? NOT_READABLE : 0) | (flags & ~CL_MAP_READ ? NOT_WRITABLE : 0);
    REQUIRE_RANGE(memory, offset, bytes, forbidden, bytes);
    memory->mappings =
        g_slist_prepend(memory->mappings, buffer_share(memory->buffer) + memory->offset + offset);
    return command_finish(queue, CL_COMMAND_MAP_BUFFER, bytes, event);
}

static void *map_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocking G_GNUC_UNUSED,
                        cl_map_flags flags, size_t offset, size_t bytes, EVENT_PARAMETERS,
                        cl_int *status)
{
    BACKEND_LOCKED;
    const cl_int code = map_range(queue, memory, flags, offset, bytes, EVENTS);
    handle_refuse(status, code);
    return code == CL_SUCCESS ? memory->mappings->data : NULL;
}

static cl_int unmap_buffer(cl_command_queue queue, cl_mem memory, void *data, EVENT_PARAMETERS)
{
    BACKEND_LOCKED;
    REQUIRE_RANGE(memory, 0, 0, 0, g_slist_find(memory->mappings, data));
    memory->mappings = g_slist_remove(memory->mappings, data);
    buffer_unshare(memory->buffer);
    return command_finish(queue, CL_COMMAND_UNMAP_MEM_OBJECT, 0, event);
}

static cl_int migrate(cl_command_queue queue, cl_uint count, const cl_mem *memories,
                      cl_mem_migration_flags flags G_GNUC_UNUSED, EVENT_PARAMETERS)
{
    if (!count || !memories)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++)
        REQUIRE_RANGE(memories[i], 0, 0, 0, true);
    return command_finish(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, 0, event);
}

/* One side of a rectangular transfer. */
typedef struct {
    size_t start, bytes; /* From its first byte to its last; zero bytes when it is not valid. */
    size_t row, slice;
} Box;

static Box box_at(const size_t *origin, const size_t *region, size_t row, size_t slice)
{
    if (!origin || !region || !region[0] || !region[1] || !region[2])
        return (Box){0};
    row = row ?: region[0];
    slice = slice ?: row * region[1];
    if (row < region[0] || slice < row * region[1])
        return (Box){0};
    return (Box){origin[0] + origin[1] * row + origin[2] * slice,
                 region[0] + (region[1] - 1) * row + (region[2] - 1) * slice, row, slice};
}

static void move_box(char *to, Box to_box, const char *from, Box from_box, const size_t *region)
{
    for (size_t z = 0; z < region[2]; z++)
        for (size_t y = 0; y < region[1]; y++)
            memmove(to + to_box.start + y * to_box.row + z * to_box.slice,
                    from + from_box.start + y * from_box.row + z * from_box.slice, region[0]);
}

#define BOX_PARAMETERS                                                                             \
    const size_t *origin, const size_t *other_origin, const size_t *region, size_t row,            \
        size_t slice, size_t other_row, size_t other_slice
#define DECLARE_BOXES                                                                              \
    const Box box = box_at(origin, region, row, slice),                                            \
              other = box_at(other_origin, region, other_row, other_slice)

static cl_int read_box(cl_command_queue queue, cl_mem memory, cl_bool blocking G_GNUC_UNUSED,
                       BOX_PARAMETERS, void *data, EVENT_PARAMETERS)
{
    BACKEND_LOCKED;
    DECLARE_BOXES;
    REQUIRE_RANGE(memory, box.start, box.bytes, NOT_READABLE, data && box.bytes && other.bytes);
    move_box(data, other, buffer_read(memory->buffer) + memory->offset, box, region);
    return command_finish(queue, CL_COMMAND_READ_BUFFER_RECT, box.bytes, event);
}

static cl_int write_box(cl_command_queue queue, cl_mem memory, cl_bool blocking G_GNUC_UNUSED,
                        BOX_PARAMETERS, const void *data, EVENT_PARAMETERS)
{
    BACKEND_LOCKED;
    DECLARE_BOXES;
    REQUIRE_RANGE(memory, box.start, box.bytes, NOT_WRITABLE, data && box.bytes && other.bytes);
    move_box(buffer_change(memory->buffer) + memory->offset, box, data, other, region);
    return command_finish(queue, CL_COMMAND_WRITE_BUFFER_RECT, box.bytes, event);
}

static cl_int copy_box(cl_command_queue queue, cl_mem from, cl_mem to, BOX_PARAMETERS,
                       EVENT_PARAMETERS)
{
    BACKEND_LOCKED;
    DECLARE_BOXES;
    REQUIRE_RANGE(from, box.start, box.bytes, 0, box.bytes);
    REQUIRE_RANGE(to, other.start, other.bytes, 0, other.bytes);
    move_box(buffer_change(to->buffer) + to->offset, other,
             buffer_read(from->buffer) + from->offset, box, region);
    return command_finish(queue, CL_COMMAND_COPY_BUFFER_RECT, box.bytes, event);
}

void transfers_install(cl_icd_dispatch *table)
{
    table->clEnqueueReadBuffer = read_buffer;
    table->clEnqueueWriteBuffer = write_buffer;
    table->clEnqueueCopyBuffer = copy_buffer;
    table->clEnqueueFillBuffer = fill_buffer;
    table->clEnqueueMapBuffer = map_buffer;
    table->clEnqueueUnmapMemObject = unmap_buffer;
    table->clEnqueueMigrateMemObjects = migrate;
    table->clEnqueueReadBufferRect = read_box;
    table->clEnqueueWriteBufferRect = write_box;
    table->clEnqueueCopyBufferRect = copy_box;
}
