#include "estimate/stand_ins.h"

#include <string.h>

#include "base/text.h"
#include "vgpu/memory.h"

enum {
    ZEROS_BYTES = 64 << 10,
    WIDEST_VALUE = 8 * CODE_MAX_COMPONENTS, /* One that starts inside a period may end after it. */
    MOST_KEPT_BYTES = 64 << 20,
};

struct StandIns {
    GBytes *const *inputs;
    GHashTable *arguments; /* "KERNEL LAUNCH ARGUMENT" -> GBytes */
    size_t kept_bytes;
};

StandIns *stand_ins_new(GBytes *const inputs[CLG_MAX_BUFFERS])
{
    StandIns *stand_ins = g_new0(StandIns, 1);
    stand_ins->inputs = inputs;
    stand_ins->arguments = text_table_new((GDestroyNotify)g_bytes_unref);
    return stand_ins;
}

static int earlier_launches(const clg_plan *plan, const clg_step *step)
{
    int count = 0;
    for (const clg_step *other = plan->steps; other < step; other++)
        count += other->kind == CLG_LAUNCH && g_str_equal(other->kernel, step->kernel);
    return count;
}

static char *key_of(const clg_step *step, int launch, guint argument)
{
    return g_strdup_printf("%s %d %u", step->kernel, launch, argument);
}

void stand_ins_keep_arguments(StandIns *stand_ins, const Storage *storage, const clg_step *step)
{
    for (guint i = 0; i < step->argument_count; i++) {
        const guint64 buffer = step->arguments[i].value;
        if (step->arguments[i].kind != CLG_BUFFER || storage->roles[buffer] == BUFFER_INPUT ||
            (stand_ins->kept_bytes += storage->buffers[buffer].bytes) > MOST_KEPT_BYTES)
            continue;
        g_hash_table_insert(
            stand_ins->arguments, key_of(step, earlier_launches(storage->plan, step), i),
            g_bytes_new(storage->buffers[buffer].data, storage->buffers[buffer].bytes));
    }
}

/* The large problem has more launches, and the smaller one's last serves for those. */
static GBytes *find_data(const StandIns *stand_ins, const clg_plan *plan, const clg_step *step,
                         guint argument)
{
    GBytes *data = stand_ins->inputs[step->arguments[argument].value];
    for (int launch = earlier_launches(plan, step); !data && launch >= 0; launch--) {
        g_autofree char *key = key_of(step, launch, argument);
        data = g_hash_table_lookup(stand_ins->arguments, key);
    }
    /* Counters and flags start as zeros, and must not share their places. */
    gsize size = 0;
    const char *bytes = data ? g_bytes_get_data(data, &size) : NULL;
    return size && (*bytes || memcmp(bytes, bytes + 1, size - 1) != 0) ? data : NULL;
}

void stand_ins_load(const StandIns *stand_ins, Storage *storage, const clg_step *step)
{
    for (guint i = 0; i < step->argument_count; i++) {
        if (step->arguments[i].kind != CLG_BUFFER)
            continue;
        Memory *memory = &storage->buffers[step->arguments[i].value];
        GBytes *data = find_data(stand_ins, storage->plan, step, i);
        const guint64 period = data ? g_bytes_get_size(data) : ZEROS_BYTES;
        memory_clear(memory);
        memory_init(memory, period + WIDEST_VALUE, CONTENT_DATA, false);
        if (data)
            memcpy(memory->data, g_bytes_get_data(data, NULL), period);
        memory->bytes = storage->plan->buffers[step->arguments[i].value].bytes;
        memory->period = period;
    }
}

void stand_ins_free(StandIns *stand_ins)
{
    g_hash_table_unref(stand_ins->arguments);
    g_free(stand_ins);
}
