#include "record/own_inputs.h"

#include "job/conversion.h"
#include "vgpu/gpu.h"

enum {
    MAX_BYTES = 256 << 20, /* Of all the problems that are solved for one program. */
};
static const double max_flops = 4e9;

typedef struct {
    Problem problem;
    Subject subject;
    Slice *slice; /* NULL when it is not solved. */
    bool is_invalid;
} Solution;

struct OwnInputs {
    const Reference *reference;
    GHashTable *solutions; /* By the shape and the inputs' hashes. */
    double max_size, bytes, flops;
};

static void solution_free(void *data)
{
    Solution *solution = data;
    g_clear_pointer(&solution->slice, slice_unref);
    g_free(solution);
}

OwnInputs *own_inputs_new(const Reference *reference, double max_size)
{
    OwnInputs *own = g_new0(OwnInputs, 1);
    own->reference = reference;
    own->max_size = max_size;
    own->solutions = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                           (GDestroyNotify)g_bytes_unref, solution_free);
    return own;
}

static bool load_inputs(Slice *slice, const Binding *binding)
{
    for (const Link *link = binding->links; link < binding->links + binding->link_count; link++) {
        g_autofree void *data = transfer_data(link->transfer->call, link->bytes);
        if (!data)
            return false;
        /* The link's conversion goes from the task's elements to the program's. */
        conversion_run((link->mode & CONVERSION_TYPE) |
                           (link->mode & CONVERSION_TO_WIDE ? CONVERSION_FROM_WIDE : 0),
                       slice->buffers[link->buffer], data, link->bytes);
    }
    return true;
}

/* The reference runs outside the sandbox, so it gets only inputs that it has said it can take. */
static void solve(void *data)
{
    Solution *solution = data;
    Slice *slice = solution->slice;
    const clg_task *task = solution->subject.reference->task;
    FOR_BUFFERS (b, slice->subject)
        for (guint64 i = 0; subject_is_input(slice->subject, b) && i < slice->lengths[b]; i++)
            if ((solution->is_invalid = task->input_fault(&slice->shape, slice->buffers, b, i)))
                return;
    slice_expect(slice);
    if (task->imitate)
        task->imitate(&slice->shape, slice->buffers);
}

static bool fits_budget(OwnInputs *own, const Problem *problem)
{
    double bytes = 0;
    for (int b = 0; b < own->reference->buffer_count; b++)
        bytes += (double)problem->lengths[b] * sizeof(guint32);
    if (own->bytes + bytes > MAX_BYTES || own->flops + problem->work.flops > max_flops)
        return false;
    own->bytes += bytes;
    own->flops += problem->work.flops;
    return true;
}

static Solution *solution_new(OwnInputs *own, const Binding *binding)
{
    Solution *solution = g_new0(Solution, 1);
    for (guint i = 0; i < binding->link_count; i++)
        if (binding->links[i].bytes > RECORD_MAX_DATA_BYTES)
            return solution;
    g_autoptr(GArray) problems =
        own->reference->task->input_fault &&
                reference_shape_size(own->reference->task, &binding->shape) <= own->max_size
            ? reference_one_problem(own->reference, GPU_FACTS, &binding->shape, NULL)
            : NULL;
    if (!problems || !fits_budget(own, (Problem *)problems->data))
        return solution;
    solution->problem = *(Problem *)problems->data;
    solution->subject = (Subject){own->reference, &solution->problem, false};
    solution->slice = slice_new_whole(&solution->subject, 0);
    if (!load_inputs(solution->slice, binding) || !reference_guard(solve, solution, NULL) ||
        solution->is_invalid)
        g_clear_pointer(&solution->slice, slice_unref);
    return solution;
}

const Slice *own_inputs_solve(OwnInputs *own, const Binding *binding, bool *is_invalid)
{
    GByteArray *parts = g_byte_array_new();
    g_byte_array_append(parts, (const guint8 *)&binding->shape, sizeof binding->shape);
    for (const Link *link = binding->links; link < binding->links + binding->link_count; link++) {
        const Record *record = &link->transfer->call->record;
        const guint64 identity[] = {record->transfer.hash, record->transfer.pattern, link->mode};
        g_byte_array_append(parts, (const guint8 *)identity, sizeof identity);
    }
    g_autoptr(GBytes) key = g_byte_array_free_to_bytes(parts);
    Solution *solution = g_hash_table_lookup(own->solutions, key);
    if (!solution)
        g_hash_table_insert(own->solutions, g_bytes_ref(key),
                            solution = solution_new(own, binding));
    *is_invalid = solution->is_invalid;
    return solution->slice;
}

OwnOutput own_inputs_compare(const Slice *solution, const Link *output,
                             const RecordedCall *transfer, guint64 skipped_bytes)
{
    const guint64 bytes = MIN(output->bytes, transfer->record.transfer.bytes - skipped_bytes);
    g_autofree char *data = solution ? transfer_data(transfer, skipped_bytes + bytes) : NULL;
    const guint64 length = conversion_target_bytes(output->mode, bytes) / sizeof(guint32);
    if (!data || length == 0)
        return OWN_OUTPUT_UNKNOWN;
    g_autofree guint32 *actual = g_new(guint32, length);
    conversion_run(output->mode, actual, data + skipped_bytes, bytes);
    return slice_compare(solution, output->buffer, 0, actual, length).count ? OWN_OUTPUT_WRONG
                                                                            : OWN_OUTPUT_RIGHT;
}

void own_inputs_free(OwnInputs *own)
{
    g_hash_table_unref(own->solutions);
    g_free(own);
}
