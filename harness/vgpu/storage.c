#include "vgpu/storage.h"

#include "job/conversion.h"
#include "vgpu/memory.h"

static void free_variable(void *memory)
{
    memory_clear(memory);
    g_free(memory);
}

Storage storage_new(const clg_plan *plan)
{
    return (Storage){.plan = plan,
                     .variables = g_hash_table_new_full(NULL, NULL, NULL, free_variable)};
}

/* An element of the result is unset if any that it comes from is. */
static void convert(Memory *to, const Memory *from, const clg_step *step)
{
    const guint64 mode = step->arguments[2].value;
    const guint64 bytes = conversion_target_bytes(mode, step->bytes);
    const guint size = conversion_source_element_bytes(mode);
    const guint stride = mode & CONVERSION_ADDS_UP ? 0 : conversion_target_bytes(mode, size);
    memory_fill(to, step->to_offset, bytes, 0);
    for (guint64 i = 0; to->states && i < step->bytes / size; i++) {
        const guint16 state = memory_state(from, step->from_offset + i * size);
        if (state != STATE_SET)
            to->states[(step->to_offset + i * stride) >> to->shift] = state;
    }
    conversion_run(mode, to->data + step->to_offset, from->data + step->from_offset, step->bytes);
}

void storage_transfer(Storage *storage, const clg_step *step)
{
    Memory *to = &storage->buffers[step->arguments[0].value];
    if (step->kind == CLG_FILL)
        memory_fill(to, step->to_offset, step->bytes, step->arguments[1].value);
    else if (step->kind == CLG_CONVERT && !conversion_is_copy(step->arguments[2].value))
        convert(to, &storage->buffers[step->arguments[1].value], step);
    else
        memory_copy(to, step->to_offset, &storage->buffers[step->arguments[1].value],
                    step->from_offset, step->bytes);
}

void storage_clear(Storage *storage)
{
    for (guint i = 0; i < CLG_MAX_BUFFERS; i++)
        memory_clear(&storage->buffers[i]);
    g_hash_table_unref(storage->variables);
}
