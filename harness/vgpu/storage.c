#include "vgpu/storage.h"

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

void storage_transfer(Storage *storage, const clg_step *step)
{
    Memory *to = &storage->buffers[step->arguments[0].value];
    if (step->kind == CLG_FILL)
        memory_fill(to, step->to_offset, step->bytes, step->arguments[1].value);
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
