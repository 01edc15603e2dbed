/* recording.h: a host program's OpenCL calls, read from the layer's file (record.h). The program
 * could have written that file itself, so any bytes are accepted and no figure in it is trusted. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "record/record.h"

typedef enum {
    OBJECT_CONTEXT,
    OBJECT_QUEUE,
    OBJECT_BUFFER,
    OBJECT_PROGRAM,
    OBJECT_KERNEL,
    OBJECT_EVENT,
    OBJECT_KINDS,
} ObjectKind;

typedef struct RecordedCall RecordedCall;

typedef struct RecordedObject {
    ObjectKind kind;
    const RecordedCall *creation;
    long references;                /* Held when the program ended. */
    struct RecordedObject *program; /* Of a kernel; never NULL. */
    const char *options;            /* Of a program's last build; NULL if it had none. */
    /* Of a buffer: the one that stands for its memory, and where in that it starts. A sub-buffer
     * has its parent's. A new buffer has that of a released one of its size, so that laps which
     * make their own buffers are alike. */
    struct RecordedObject *memory;
    uint64_t offset;
} RecordedObject;

struct RecordedCall {
    Record record;
    char *text;       /* The payload, followed by a NUL; NULL for none. */
    const void *data; /* All that a transfer moved; NULL if that was not kept. */
    /* What the call made or acted on. It has the kind that the call needs, or is NULL. */
    RecordedObject *object;
    RecordedObject *buffer; /* The source of a copy, or an argument's buffer; or NULL. */
};

typedef struct {
    GPtrArray *calls;   /* RecordedCall, in order, of every kind but RECORD_SITE. */
    GPtrArray *sites;   /* RecordedCall, whose text is an array of uint64_t. */
    GPtrArray *objects; /* RecordedObject, in order of creation. */
    bool is_complete;   /* False when the file is full or damaged: calls holds what came before. */
} Recording;

Recording *recording_parse(GBytes *bytes);

static inline const RecordedCall *recording_call(const Recording *recording, guint index)
{
    return recording->calls->pdata[index];
}

static inline uint64_t recording_buffer_bytes(const RecordedObject *buffer)
{
    return buffer->creation->record.transfer.bytes;
}

/* Whether a transfer's data is all one 32-bit pattern. */
static inline bool recording_is_uniform(const RecordedCall *call)
{
    return call->record.transfer.flags & TRANSFER_DESCRIBED && !call->record.transfer.body_bytes;
}

/* The first call of that kind that did not fail, or NULL. */
const RecordedCall *recording_find(const Recording *recording, RecordKind kind);

const char *recording_function_name(const Record *record);

void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)
