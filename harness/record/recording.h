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
} RecordedObject;

struct RecordedCall {
    Record record;
    char *text; /* The payload, followed by a NUL; NULL for none. */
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

/* The first call of that kind that did not fail, or NULL. */
const RecordedCall *recording_find(const Recording *recording, RecordKind kind);

const char *recording_function_name(RecordKind kind);

void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)
