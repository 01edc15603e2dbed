#include "record/commands.h"

#include "job/argument.h"

enum {
    MAX_DISTINCT_STEPS = 8 * CLG_MAX_STEPS,
    MAX_HOST_WRITES = 512,
};

typedef struct {
    Commands *result;
    GHashTable *arguments; /* Kernel -> the last RecordedCall that set each argument. */
    GHashTable *programs;  /* Source and options -> the first program with them. */
    GHashTable *built;     /* Program -> that first program. */
} Reader;

static void block(const Reader *reader, ObstacleKind kind, const RecordedCall *call)
{
    if (reader->result->obstacle.kind == OBSTACLE_NONE)
        reader->result->obstacle = (Obstacle){kind, call};
}

static void add_step(const Reader *reader, const Step *step, const RecordedCall *call)
{
    GHashTable *steps = reader->result->steps;
    Step *known = g_hash_table_lookup(steps, step);
    if (!known) {
        known = g_memdup2(step, sizeof *step);
        known->call = call;
        g_hash_table_add(steps, known);
    }
    if (g_hash_table_size(steps) > MAX_DISTINCT_STEPS)
        block(reader, OBSTACLE_TOO_LONG, call);
    *LIST_ADD(reader->result->list) = (Command){known, call};
}

static clg_argument buffer_argument(const RecordedObject *buffer)
{
    return clg_make_argument(CLG_BUFFER, "", GPOINTER_TO_SIZE(buffer->memory));
}

static const RecordedObject *first_program(const Reader *reader, RecordedObject *program)
{
    RecordedObject *first = g_hash_table_lookup(reader->built, program);
    if (first)
        return first;
    char *key = g_strconcat(program->options ?: "", "\n", program->creation->text, NULL);
    first = g_hash_table_lookup(reader->programs, key) ?: program;
    g_hash_table_replace(reader->programs, key, first);
    g_hash_table_insert(reader->built, program, first);
    return first;
}

static void add_launch(const Reader *reader, const RecordedCall *call)
{
    const RecordedCall **settings = g_hash_table_lookup(reader->arguments, call->object);
    Step launch = {.step.kind = CLG_LAUNCH,
                   .program = first_program(reader, call->object->program)};
    clg_step *step = &launch.step;
    if (g_strlcpy(step->kernel, call->object->creation->text, CLG_MAX_NAME) >= CLG_MAX_NAME)
        block(reader, OBSTACLE_UNDESCRIBED, call);
    memcpy(step->global.size, call->record.launch.global, sizeof step->global.size);
    memcpy(step->local.size, call->record.launch.local, sizeof step->local.size);
    memcpy(step->offset.size, call->record.launch.offset, sizeof step->offset.size);

    for (guint i = 0; settings && i < CLG_MAX_ARGUMENTS && settings[i]; i++) {
        const Record *setting = &settings[i]->record;
        clg_argument *argument = &step->arguments[step->argument_count++];
        if (settings[i]->buffer) {
            *argument = buffer_argument(settings[i]->buffer);
            argument->offset = settings[i]->buffer->offset + setting->argument.offset;
        } else if (setting->argument.is_null) {
            *argument = clg_local(setting->argument.bytes);
            argument->bytes = MIN(setting->argument.bytes, G_MAXUINT32);
        } else if (setting->argument.bytes <= sizeof setting->argument.bits) {
            *argument = argument_from_bytes(setting->argument.bits, setting->argument.bytes);
        } else {
            block(reader, OBSTACLE_UNDESCRIBED, settings[i]);
        }
    }
    add_step(reader, &launch, call);
}

static void set_argument(const Reader *reader, const RecordedCall *call)
{
    const RecordedCall **settings = g_hash_table_lookup(reader->arguments, call->object);
    if (!settings) {
        settings = g_new0(const RecordedCall *, CLG_MAX_ARGUMENTS);
        g_hash_table_insert(reader->arguments, call->object, settings);
    }
    if (call->record.argument.index < CLG_MAX_ARGUMENTS)
        settings[call->record.argument.index] = call;
    else
        block(reader, OBSTACLE_UNDESCRIBED, call);
}

static void add_transfer(const Reader *reader, const RecordedCall *call)
{
    const Record *record = &call->record;
    Step made = {.step = {.kind = STEP_NEW_BUFFER,
                          .argument_count = 1,
                          .to_offset = call->object->offset + record->transfer.offset,
                          .bytes = record->transfer.bytes,
                          .arguments = {buffer_argument(call->object)}}};
    clg_step *step = &made.step;
    if (record->kind == RECORD_CREATE_BUFFER)
        add_step(reader, &made, call);
    const bool sends = record->transfer.flags & TRANSFER_HAS_DATA;
    if (record->kind == RECORD_COPY && call->buffer) {
        step->kind = CLG_COPY;
        step->from_offset = call->buffer->offset + record->transfer.source_offset;
        step->arguments[step->argument_count++] = buffer_argument(call->buffer);
    } else if (sends && recording_is_uniform(call) &&
               (step->to_offset | step->bytes) % sizeof(guint32) == 0) {
        step->kind = CLG_FILL;
        step->arguments[step->argument_count++] =
            clg_integer("pattern", (guint32)record->transfer.pattern);
    } else if (record->kind == RECORD_COPY) {
        block(reader, OBSTACLE_UNDESCRIBED, call);
    } else if (sends) {
        step->kind = STEP_UPLOAD;
        step->from_offset = record->transfer.hash;
    } else if (record->transfer.flags & TRANSFER_READS) {
        step->kind = STEP_READ;
    }
    if (step->kind != STEP_NEW_BUFFER && step->bytes)
        add_step(reader, &made, call);
}

static void add_call(const Reader *reader, const RecordedCall *call)
{
    static void (*const adders[RECORD_KINDS])(const Reader *, const RecordedCall *) = {
        [RECORD_SET_ARGUMENT] = set_argument,  [RECORD_LAUNCH] = add_launch,
        [RECORD_CREATE_BUFFER] = add_transfer, [RECORD_READ] = add_transfer,
        [RECORD_WRITE] = add_transfer,         [RECORD_COPY] = add_transfer,
        [RECORD_FILL] = add_transfer,          [RECORD_MAP] = add_transfer,
        [RECORD_UNMAP] = add_transfer,
    };
    const RecordKind kind = call->record.kind;
    if (adders[kind] && call->object)
        adders[kind](reader, call);
    else if (adders[kind] || kind == RECORD_OTHER)
        block(reader, OBSTACLE_UNDESCRIBED, call);
}

static guint hash_step(gconstpointer step)
{
    uint64_t hash = 0, word;
    for (size_t at = 0; at < offsetof(Step, call); at += sizeof word) {
        memcpy(&word, (const char *)step + at, sizeof word);
        hash = record_fold(hash, word);
    }
    return (guint)hash;
}

static gboolean steps_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, offsetof(Step, call)) == 0;
}

Commands commands_read(const Recording *recording)
{
    Commands result = {.steps = g_hash_table_new_full(hash_step, steps_equal, g_free, NULL)};
    g_autoptr(GHashTable) arguments = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) built = g_hash_table_new(NULL, NULL);
    const Reader reader = {&result, arguments, programs, built};
    if (!recording->is_complete)
        block(&reader, OBSTACLE_INCOMPLETE, NULL);
    for (guint i = 0; i < recording->calls->len && !result.obstacle.kind; i++)
        if (recording_call(recording, i)->record.status == 0)
            add_call(&reader, recording_call(recording, i));
    return result;
}

void commands_clear(Commands *commands)
{
    g_free(commands->list.items);
    g_clear_pointer(&commands->steps, g_hash_table_unref);
}

const RecordedObject *step_buffer(const Step *step, guint argument)
{
    const clg_argument *given = &step->step.arguments[argument];
    return given->kind == CLG_BUFFER ? GSIZE_TO_POINTER(given->value) : NULL;
}

bool step_uses(const Step *step, const RecordedObject *buffer)
{
    for (guint i = 0; i < step->step.argument_count; i++)
        if (step_buffer(step, i) == buffer)
            return true;
    return false;
}

GHashTable *commands_buffers(const Commands *commands, guint start, guint end)
{
    GHashTable *buffers = g_hash_table_new(NULL, NULL);
    for (guint at = start; at < end; at++) {
        const Step *step = commands->list.items[at].step;
        for (guint i = 0; step->step.kind <= CLG_COPY && i < step->step.argument_count; i++)
            if (step_buffer(step, i))
                g_hash_table_add(buffers, (void *)step_buffer(step, i));
    }
    return buffers;
}

static bool is_replaced(const Step *write, const GPtrArray *later_writes)
{
    const clg_step *old = &write->step;
    FOR_EACH (const Step, later, later_writes)
        if (step_buffer(later, 0) == step_buffer(write, 0) &&
            later->step.to_offset <= old->to_offset &&
            later->step.to_offset + later->step.bytes >= old->to_offset + old->bytes)
            return true;
    return false;
}

GPtrArray *commands_host_writes(const Commands *commands, guint end, GHashTable *buffers)
{
    g_autoptr(GPtrArray) later = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint at = end; at-- > 0 && g_hash_table_size(seen) < MAX_HOST_WRITES;) {
        const Step *step = commands->list.items[at].step;
        if ((step_is_host_write(step) || step->step.kind == STEP_NEW_BUFFER) &&
            g_hash_table_contains(buffers, step_buffer(step, 0)) &&
            g_hash_table_add(seen, (void *)step) && !is_replaced(step, later))
            g_ptr_array_add(later, (void *)step);
    }
    GPtrArray *writes = g_ptr_array_new();
    for (guint i = later->len; i-- > 0;)
        if (step_is_host_write(later->pdata[i]))
            g_ptr_array_add(writes, later->pdata[i]);
    return writes;
}

void *transfer_data(const RecordedCall *transfer, guint64 bytes)
{
    if (bytes > transfer->record.transfer.bytes || bytes > RECORD_MAX_DATA_BYTES)
        return NULL;
    if (!recording_is_uniform(transfer))
        return g_memdup2(transfer->data, bytes);
    const guint64 length = clg_pieces(bytes, sizeof(guint32));
    guint32 *words = g_new(guint32, length);
    for (guint64 i = 0; i < length; i++)
        words[i] = transfer->record.transfer.pattern;
    return words;
}

bool transfers_agree(const RecordedCall *one, const RecordedCall *other, guint64 bytes)
{
    const Record *a = &one->record, *b = &other->record;
    if (a->transfer.bytes < bytes || b->transfer.bytes < bytes ||
        !(a->transfer.flags & b->transfer.flags & TRANSFER_DESCRIBED))
        return false;
    if (recording_is_uniform(one) && recording_is_uniform(other))
        return a->transfer.pattern == b->transfer.pattern;
    return a->transfer.hash == b->transfer.hash ||
           (one->data && other->data && memcmp(one->data, other->data, bytes) == 0);
}
