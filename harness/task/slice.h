/* slice.h: a problem, or a part of an elementwise one, worked out in memory that no worker sees. */
#pragma once

#include "task/compare.h"
#include "task/reference.h"

/* What slices of one problem have in common. */
typedef struct {
    const Reference *reference;
    const Problem *problem;
    bool flushes_denormals;
} Subject;

#define FOR_BUFFERS(b, subject) for (int(b) = 0; (b) < (subject)->reference->buffer_count; (b)++)

static inline const clg_task_buffer *subject_buffer(const Subject *subject, int buffer)
{
    return &subject->reference->task->buffers[buffer];
}

static inline bool subject_is_input(const Subject *subject, int buffer)
{
    return subject_buffer(subject, buffer)->role == CLG_INPUT;
}

static inline bool subject_is_elementwise(const Subject *subject)
{
    return subject->reference->task->elementwise;
}

typedef struct {
    const Subject *subject;
    clg_shape shape;
    guint64 seed;
    size_t lengths[CLG_MAX_TASK_BUFFERS];
    void *buffers[CLG_MAX_TASK_BUFFERS];
    float *slack[CLG_MAX_TASK_BUFFERS];
    bool has_answer; /* Whether slice_expect has ever run on it. */
} Slice;

/* The whole problem; or that many elements of an elementwise one. Both are counted references. */
Slice *slice_new_whole(const Subject *subject, guint64 seed);
Slice *slice_new(const Subject *subject, size_t length);

/* To no more than the length that it was made with. */
void slice_resize(Slice *slice, size_t length);

/* These call the reference, so they run under reference_guard. Each takes a Slice. */
void slice_generate(void *context); /* The inputs, from the seed. */
void slice_expect(void *context);   /* The outputs, from the inputs. */
void slice_solve(void *context);    /* Both. */

/* actual[0] is held against the slice's element from. */
Difference slice_compare(const Slice *slice, int buffer, size_t from, const guint32 *actual,
                         size_t length);

Slice *slice_ref(Slice *slice);
void slice_unref(Slice *slice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Slice, slice_unref)
