#include "task/slice.h"

#include <string.h>

#include "task/region.h"

static Slice *allocate(Slice *slice)
{
    FOR_BUFFERS (b, slice->subject) {
        const size_t bytes = slice->lengths[b] * sizeof(guint32);
        slice->buffers[b] = region_private_memory(bytes);
        slice->slack[b] = subject_is_input(slice->subject, b) ? NULL : g_malloc0(bytes);
    }
    return g_atomic_rc_box_dup(sizeof *slice, slice);
}

Slice *slice_new_whole(const Subject *subject, guint64 seed)
{
    Slice slice = {
        .subject = subject, .shape = subject->problem->shape, .seed = clg_stream(seed, 0)};
    FOR_BUFFERS (b, subject)
        slice.lengths[b] = subject->problem->lengths[b];
    return allocate(&slice);
}

Slice *slice_new(const Subject *subject, size_t length)
{
    Slice slice = {.subject = subject};
    slice_resize(&slice, length);
    return allocate(&slice);
}

void slice_resize(Slice *slice, size_t length)
{
    slice->shape = (clg_shape){{length, 1, 1, 1}, slice->subject->problem->shape.variant};
    FOR_BUFFERS (b, slice->subject)
        slice->lengths[b] = length;
}

void slice_generate(void *context)
{
    Slice *slice = context;
    const Subject *subject = slice->subject;
    subject->reference->task->generate(&slice->shape, slice->seed, slice->buffers);
    FOR_BUFFERS (b, subject) {
        if (!subject->flushes_denormals || !subject_is_input(subject, b) ||
            subject_buffer(subject, b)->type != CLG_FLOAT)
            continue;
        guint32 *words = slice->buffers[b];
        for (size_t i = 0; i < slice->lengths[b]; i++)
            words[i] = compare_is_denormal(words[i]) ? 0 : words[i];
    }
}

void slice_expect(void *context)
{
    Slice *slice = context;
    /* New slack is zero already, and takes no memory for as long as nothing writes to it. */
    FOR_BUFFERS (b, slice->subject)
        if (slice->has_answer && slice->slack[b])
            memset(slice->slack[b], 0, slice->lengths[b] * sizeof(float));
    slice->has_answer = true;
    slice->subject->reference->task->expect(&slice->shape, slice->buffers, slice->slack);
}

void slice_solve(void *context)
{
    slice_generate(context);
    slice_expect(context);
}

Difference slice_compare(const Slice *slice, int buffer, size_t from, const guint32 *actual,
                         size_t length)
{
    return compare_arrays(&(Comparison){
        .type = subject_buffer(slice->subject, buffer)->type,
        .flushes_denormals = slice->subject->flushes_denormals,
        .expected = (const guint32 *)slice->buffers[buffer] + from,
        .actual = actual,
        .slack = slice->slack[buffer] ? slice->slack[buffer] + from : NULL,
        .length = length,
    });
}

Slice *slice_ref(Slice *slice)
{
    return g_atomic_rc_box_acquire(slice);
}

static void clear(void *data)
{
    Slice *slice = data;
    FOR_BUFFERS (b, slice->subject) {
        g_free(slice->buffers[b]);
        g_free(slice->slack[b]);
    }
}

void slice_unref(Slice *slice)
{
    g_atomic_rc_box_release_full(slice, clear);
}
