#include "record/recording.h"

#include <string.h>

enum {
    MAX_REUSED_BUFFERS = 256,
};

typedef struct {
    Recording *recording;
    GTree *live; /* Handle -> RecordedObject. A tree, since the program chooses the keys. */
    GTree *data; /* Hash -> the RecordedCall whose payload has it. */
    RecordedObject *memories[MAX_REUSED_BUFFERS]; /* Each is in use while its user is held. */
    const RecordedObject *users[MAX_REUSED_BUFFERS];
} Parser;

static const RecordedObject never_released = {.references = 1};

static int compare_handles(gconstpointer a, gconstpointer b)
{
    return (a > b) - (a < b);
}

static RecordedObject *find_object(const Parser *parser, uint64_t handle, ObjectKind kind)
{
    RecordedObject *object = g_tree_lookup(parser->live, GSIZE_TO_POINTER(handle));
    return object && object->kind == kind ? object : NULL;
}

static RecordedObject *add_object(Parser *parser, const RecordedCall *call, uint64_t handle,
                                  ObjectKind kind)
{
    if (handle == 0 || call->record.status != 0)
        return NULL;
    RecordedObject *object = g_new(RecordedObject, 1);
    *object = (RecordedObject){.kind = kind, .creation = call, .references = 1};
    g_ptr_array_add(parser->recording->objects, object);
    g_tree_insert(parser->live, GSIZE_TO_POINTER(handle), object);
    return object;
}

static RecordedObject *add_kernel(Parser *parser, const RecordedCall *call)
{
    RecordedObject *program = find_object(parser, call->record.program, OBJECT_PROGRAM);
    RecordedObject *kernel = NULL;
    if (program && call->text)
        kernel = add_object(parser, call, call->record.object, OBJECT_KERNEL);
    if (kernel)
        kernel->program = program;
    return kernel;
}

static RecordedObject *add_buffer(Parser *parser, const RecordedCall *call)
{
    RecordedObject *buffer = add_object(parser, call, call->record.object, OBJECT_BUFFER);
    if (!buffer)
        return NULL;
    buffer->memory = buffer;
    for (int i = 0; i < MAX_REUSED_BUFFERS; i++) {
        RecordedObject *memory = parser->memories[i];
        if (memory && (parser->users[i]->references > 0 ||
                       recording_buffer_bytes(memory) != recording_buffer_bytes(buffer)))
            continue;
        buffer->memory = parser->memories[i] = memory ?: buffer;
        parser->users[i] = buffer;
        break;
    }
    return buffer;
}

static RecordedObject *add_sub_buffer(Parser *parser, const RecordedCall *call)
{
    const RecordedObject *whole = find_object(parser, call->record.transfer.source, OBJECT_BUFFER);
    RecordedObject *part =
        whole ? add_object(parser, call, call->record.object, OBJECT_BUFFER) : NULL;
    if (part) {
        part->memory = whole->memory;
        part->offset = call->record.transfer.source_offset;
        /* It keeps the memory alive after the whole is released. */
        for (int i = 0; i < MAX_REUSED_BUFFERS; i++)
            parser->users[i] = parser->users[i] == whole ? &never_released : parser->users[i];
    }
    return part;
}

static void find_data(Parser *parser, RecordedCall *call)
{
    const Record *record = &call->record;
    void *hash = GSIZE_TO_POINTER(record->transfer.hash);
    if (!call->object || call->object->kind != OBJECT_BUFFER ||
        !(record->transfer.flags & TRANSFER_DESCRIBED))
        return;
    if (call->text)
        g_tree_insert(parser->data, hash, call);
    const RecordedCall *holder = g_tree_lookup(parser->data, hash);
    if (holder && holder->record.payload_bytes == record->transfer.bytes)
        call->data = holder->text;
}

static RecordedObject *count_reference(Parser *parser, const Record *record)
{
    RecordedObject *object = g_tree_lookup(parser->live, GSIZE_TO_POINTER(record->object));
    if (object && record->status == 0) {
        object->references += record->kind == RECORD_RETAIN ? 1 : -1;
        if (object->references == 0)
            g_tree_remove(parser->live, GSIZE_TO_POINTER(record->object));
    }
    return object;
}

static RecordedObject *resolve_object(Parser *parser, const RecordedCall *call)
{
    const uint64_t handle = call->record.object;
    switch (call->record.kind) {
    case RECORD_CREATE_CONTEXT:
    case RECORD_CREATE_CONTEXT_FROM_TYPE:
        return add_object(parser, call, handle, OBJECT_CONTEXT);
    case RECORD_CREATE_QUEUE:
    case RECORD_CREATE_QUEUE_WITH_PROPERTIES:
        return add_object(parser, call, handle, OBJECT_QUEUE);
    case RECORD_CREATE_BUFFER:
        return add_buffer(parser, call);
    case RECORD_CREATE_SUB_BUFFER:
        return add_sub_buffer(parser, call);
    case RECORD_CREATE_PROGRAM:
        return call->text ? add_object(parser, call, handle, OBJECT_PROGRAM) : NULL;
    case RECORD_CREATE_KERNEL:
    case RECORD_CREATE_KERNELS:
        return add_kernel(parser, call);
    case RECORD_BUILD:
        return find_object(parser, handle, OBJECT_PROGRAM);
    case RECORD_SET_ARGUMENT:
    case RECORD_LAUNCH:
        return find_object(parser, handle, OBJECT_KERNEL);
    case RECORD_READ:
    case RECORD_WRITE:
    case RECORD_COPY:
    case RECORD_FILL:
    case RECORD_MAP:
    case RECORD_UNMAP:
        return find_object(parser, handle, OBJECT_BUFFER);
    case RECORD_RETAIN:
    case RECORD_RELEASE:
        return count_reference(parser, &call->record);
    default:
        return NULL;
    }
}

static void add_call(Parser *parser, const Record *record, const char *payload)
{
    RecordedCall *call = g_new0(RecordedCall, 1);
    call->record = *record;
    if (record->payload_bytes) {
        call->text = g_malloc0(record->payload_bytes + 1);
        memcpy(call->text, payload, record->payload_bytes);
    }
    Recording *recording = parser->recording;
    g_ptr_array_add(record->kind == RECORD_SITE ? recording->sites : recording->calls, call);

    call->object = resolve_object(parser, call);
    find_data(parser, call);
    if (record->kind == RECORD_BUILD && call->object)
        call->object->options = call->text;
    if (record->kind == RECORD_COPY)
        call->buffer = find_object(parser, record->transfer.source, OBJECT_BUFFER);
    if (record->kind == RECORD_SET_ARGUMENT && record->argument.bytes == sizeof(void *))
        call->buffer = find_object(parser, record->argument.bits[0], OBJECT_BUFFER);
    if (record->kind < RECORD_CALL_KINDS)
        add_object(parser, call, record->event, OBJECT_EVENT);
}

static void call_free(void *call)
{
    g_free(((RecordedCall *)call)->text);
    g_free(call);
}

Recording *recording_parse(GBytes *bytes)
{
    Recording *recording = g_new0(Recording, 1);
    recording->calls = g_ptr_array_new_with_free_func(call_free);
    recording->sites = g_ptr_array_new_with_free_func(call_free);
    recording->objects = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GTree) live = g_tree_new(compare_handles);
    g_autoptr(GTree) kept = g_tree_new(compare_handles);
    Parser parser = {.recording = recording, .live = live, .data = kept};

    size_t left;
    const char *data = g_bytes_get_data(bytes, &left);
    while (left >= sizeof(Record) && left <= RECORD_MAX_BYTES) {
        Record record;
        memcpy(&record, data, sizeof record);
        const size_t size = sizeof record + record.payload_bytes;
        if (size > left || record.kind >= RECORD_KINDS || record.kind == RECORD_FULL)
            break;
        add_call(&parser, &record, data + sizeof record);
        data += size;
        left -= size;
    }
    recording->is_complete = left == 0;
    return recording;
}

const RecordedCall *recording_find(const Recording *recording, RecordKind kind)
{
    for (guint i = 0; i < recording->calls->len; i++) {
        const RecordedCall *call = recording_call(recording, i);
        if (call->record.kind == kind && call->record.status == 0)
            return call;
    }
    return NULL;
}

const char *recording_function_name(const Record *record)
{
#define X(kind, function) #function,
    static const char *const names[] = {RECORD_CALLS(X)};
#undef X
#define X(function) #function,
    static const char *const cuda_names[] = {"", "CUDA", RECORD_CUDA_CALLS(X)};
#undef X
    if (record->cuda_function)
        return cuda_names[record->cuda_function < CUDA_FUNCTIONS ? record->cuda_function : 0];
    return record->kind < RECORD_CALL_KINDS ? names[record->kind] : "";
}

void recording_free(Recording *recording)
{
    if (!recording)
        return;
    g_ptr_array_unref(recording->calls);
    g_ptr_array_unref(recording->sites);
    g_ptr_array_unref(recording->objects);
    g_free(recording);
}
