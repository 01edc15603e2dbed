#include "record/passes.h"

/* A step, or a read when step is NULL. */
typedef struct {
    const PassStep *step;
    const RecordedCall *call;
} Command;

typedef struct {
    Passes *result;
    GHashTable *arguments; /* Kernel -> the last RecordedCall that set each argument. */
    GHashTable *contents;  /* Buffer -> PassBuffer. */
    GHashTable *seen;      /* The steps and buffers of every pass so far. */
    GArray *commands;      /* Since the host last sent data. */
    GPtrArray *just_sent;  /* PassBuffer: where that data went. */
    bool has_launch;
} Finder;

static void block(Finder *finder, ObstacleKind kind, const RecordedCall *call)
{
    if (finder->result->obstacle.kind == OBSTACLE_NONE)
        finder->result->obstacle = (Obstacle){kind, call};
}

static PassBuffer *contents_of(Finder *finder, const RecordedObject *object)
{
    PassBuffer *buffer = g_hash_table_lookup(finder->contents, object);
    if (!buffer) {
        buffer = g_new0(PassBuffer, 1);
        buffer->object = object;
        g_hash_table_insert(finder->contents, (void *)object, buffer);
    }
    return buffer;
}

static uint64_t reach(const RecordedCall *call)
{
    return call->record.transfer.offset + call->record.transfer.bytes;
}

static PassBuffer *buffer_in(GArray *buffers, const RecordedObject *object)
{
    for (guint i = 0; i < buffers->len; i++)
        if (g_array_index(buffers, PassBuffer, i).object == object)
            return &g_array_index(buffers, PassBuffer, i);
    return NULL;
}

static void add_to_pass(Finder *finder, Pass *pass, const Command *command)
{
    if (!command->step) {
        PassBuffer *buffer = buffer_in(pass->buffers, command->call->object);
        if (buffer)
            buffer->read_bytes = MAX(buffer->read_bytes, reach(command->call));
        return;
    }
    const clg_step *step = &command->step->step;
    g_ptr_array_add(pass->steps, (void *)command->step);
    if (step->kind == CLG_FILL)
        return;
    if (step->kind == CLG_LAUNCH && !pass->first_launch)
        pass->first_launch = command->call;
    for (guint i = 0; i < pass->buffers->len; i++)
        g_array_index(pass->buffers, PassBuffer, i).read_bytes = 0;
    for (guint i = 0; i < step->argument_count; i++) {
        const RecordedObject *object = GSIZE_TO_POINTER(step->arguments[i].value);
        if (step->arguments[i].kind != CLG_BUFFER || buffer_in(pass->buffers, object))
            continue;
        if (pass->buffers->len == CLG_MAX_BUFFERS - CLG_MAX_TASK_BUFFERS)
            block(finder, OBSTACLE_TOO_LONG, command->call);
        else
            g_array_append_vals(pass->buffers, contents_of(finder, object), 1);
    }
}

static void pass_free(void *data)
{
    Pass *pass = data;
    g_ptr_array_unref(pass->steps);
    g_array_unref(pass->buffers);
    g_free(pass);
}

static void add_pass(Finder *finder, const Command *commands, guint count)
{
    Pass *pass = g_new0(Pass, 1);
    pass->steps = g_ptr_array_new();
    pass->buffers = g_array_new(FALSE, FALSE, sizeof(PassBuffer));
    for (guint i = 0; i < count; i++)
        add_to_pass(finder, pass, &commands[i]);

    GByteArray *key = g_byte_array_new();
    g_byte_array_append(key, (guint8 *)pass->steps->pdata, pass->steps->len * sizeof(void *));
    g_byte_array_append(key, (guint8 *)pass->buffers->data,
                        pass->buffers->len * sizeof(PassBuffer));
    const bool is_new = g_hash_table_add(finder->seen, g_byte_array_free_to_bytes(key));
    if (!is_new || !pass->first_launch) {
        pass_free(pass);
        return;
    }
    g_ptr_array_add(finder->result->passes, pass);
    if (finder->result->passes->len > PASSES_MAX)
        block(finder, OBSTACLE_TOO_LONG, pass->first_launch);
}

static bool is_launch(const Command *command)
{
    return command->step && command->step->step.kind == CLG_LAUNCH;
}

/* Makes passes of the commands up to the last read. When every read looks like the last and leaves
 * the inputs alone, each is an answer; otherwise only the last is. */
static void end_stretch(Finder *finder)
{
    const Command *commands = (Command *)finder->commands->data;
    guint end = finder->commands->len;
    while (end > 0 && commands[end - 1].step)
        end--;
    if (end == 0)
        return;
    guint last_launch = end - 1;
    while (last_launch > 0 && !is_launch(&commands[last_launch]))
        last_launch--;

    bool each_is_an_answer = true;
    for (guint i = 0; i < last_launch; i++) {
        const RecordedCall *read = commands[i].call;
        if (commands[i].step)
            continue;
        if (commands[i + 1].step && reach(read) != reach(commands[end - 1].call))
            block(finder, OBSTACLE_DATA_DEPENDENT, read);
        each_is_an_answer &= contents_of(finder, read->object)->sent_bytes == 0;
    }
    guint start = 0;
    for (guint i = 1; i < end && each_is_an_answer && !finder->result->obstacle.kind; i++) {
        if (commands[i].step && !commands[i - 1].step) {
            add_pass(finder, commands + start, i - start);
            start = i;
        }
    }
    add_pass(finder, commands + start, end - start);
}

static void add_step(Finder *finder, PassStep *step, const RecordedCall *call)
{
    GHashTable *steps = finder->result->steps;
    PassStep *known = g_hash_table_lookup(steps, step);
    if (!known) {
        known = g_memdup2(step, sizeof *step);
        known->call = call;
        g_hash_table_add(steps, known);
        finder->result->distinct_launches += step->step.kind == CLG_LAUNCH;
    }
    if (g_hash_table_size(steps) > PASSES_MAX_DISTINCT_STEPS)
        block(finder, OBSTACLE_TOO_LONG, call);
    g_array_append_vals(finder->commands, &(Command){known, call}, 1);
}

static clg_argument buffer_argument(const RecordedObject *buffer)
{
    return clg_make_argument(CLG_BUFFER, "", GPOINTER_TO_SIZE(buffer));
}

static void add_launch(Finder *finder, const RecordedCall *call)
{
    const RecordedCall **settings = g_hash_table_lookup(finder->arguments, call->object);
    const char *name = call->object->creation->text;
    PassStep launch = {.step.kind = CLG_LAUNCH, .program = call->object->program};
    clg_step *step = &launch.step;
    if (g_strlcpy(step->kernel, name, CLG_MAX_NAME) >= CLG_MAX_NAME ||
        call->record.launch.has_offset)
        block(finder, OBSTACLE_UNDESCRIBED, call);
    memcpy(step->global.size, call->record.launch.global, sizeof step->global.size);
    memcpy(step->local.size, call->record.launch.local, sizeof step->local.size);

    for (guint i = 0; settings && i < CLG_MAX_ARGUMENTS && settings[i]; i++) {
        const Record *setting = &settings[i]->record;
        clg_argument *argument = &step->arguments[step->argument_count++];
        if (settings[i]->buffer) {
            *argument = buffer_argument(settings[i]->buffer);
        } else if (setting->argument.is_null) {
            *argument = clg_local(setting->argument.bytes);
        } else if (setting->argument.bytes <= sizeof argument->value) {
            *argument = clg_make_argument(CLG_INTEGER, "", setting->argument.bits);
            argument->bytes = setting->argument.bytes;
        } else {
            block(finder, OBSTACLE_UNDESCRIBED, settings[i]);
        }
    }
    add_step(finder, &launch, call);
    finder->has_launch = true;
}

static void set_argument(Finder *finder, const RecordedCall *call)
{
    const RecordedCall **settings = g_hash_table_lookup(finder->arguments, call->object);
    if (!settings) {
        settings = g_new0(const RecordedCall *, CLG_MAX_ARGUMENTS);
        g_hash_table_insert(finder->arguments, call->object, settings);
    }
    if (call->record.argument.index < CLG_MAX_ARGUMENTS)
        settings[call->record.argument.index] = call;
    else
        block(finder, OBSTACLE_UNDESCRIBED, call);
}

/* New data starts a new stretch, which keeps the fills that prepared for it. */
static void start_stretch(Finder *finder)
{
    if (!finder->has_launch)
        return;
    end_stretch(finder);
    for (guint i = 0; i < finder->just_sent->len; i++)
        ((PassBuffer *)finder->just_sent->pdata[i])->is_stale = true;
    g_ptr_array_set_size(finder->just_sent, 0);
    guint kept_from = finder->commands->len;
    for (; kept_from > 0; kept_from--) {
        const PassStep *step = g_array_index(finder->commands, Command, kept_from - 1).step;
        if (!step || step->step.kind != CLG_FILL)
            break;
    }
    g_array_remove_range(finder->commands, 0, kept_from);
    finder->has_launch = false;
}

static void add_transfer(Finder *finder, const RecordedCall *call)
{
    const Record *record = &call->record;
    PassBuffer *contents = contents_of(finder, call->object);
    PassStep made = {.step = {.argument_count = 2,
                              .to_offset = record->transfer.offset,
                              .bytes = record->transfer.bytes,
                              .arguments = {buffer_argument(call->object)}}};
    if ((record->transfer.flags & TRANSFER_READS) && finder->has_launch)
        g_array_append_vals(finder->commands, &(Command){NULL, call}, 1);

    if (record->kind == RECORD_COPY && call->buffer) {
        made.step.kind = CLG_COPY;
        made.step.from_offset = record->transfer.source_offset;
        made.step.arguments[1] = buffer_argument(call->buffer);
        add_step(finder, &made, call);
    } else if (record->transfer.flags & TRANSFER_UNIFORM) {
        made.step.kind = CLG_FILL;
        made.step.arguments[1] = clg_integer("pattern", (uint32_t)record->transfer.pattern);
        add_step(finder, &made, call);
        contents->filled_bytes = MAX(contents->filled_bytes, reach(call));
    } else if (record->kind == RECORD_COPY || record->kind == RECORD_FILL) {
        block(finder, OBSTACLE_UNDESCRIBED, call);
    } else if (record->transfer.flags & TRANSFER_HAS_DATA) {
        start_stretch(finder);
        g_ptr_array_add(finder->just_sent, contents);
        contents->is_stale = false;
        contents->sent_bytes =
            record->transfer.offset == 0 ? reach(call) : MAX(contents->sent_bytes, reach(call));
    }
}

static void add_call(Finder *finder, const RecordedCall *call)
{
    void (*add)(Finder *, const RecordedCall *) = NULL;
    switch (call->record.kind) {
    case RECORD_SET_ARGUMENT:
        add = set_argument;
        break;
    case RECORD_LAUNCH:
        add = add_launch;
        break;
    case RECORD_CREATE_BUFFER:
    case RECORD_READ:
    case RECORD_WRITE:
    case RECORD_COPY:
    case RECORD_FILL:
    case RECORD_MAP:
        add = add_transfer;
        break;
    case RECORD_OTHER:
        break;
    default:
        return;
    }
    if (add && call->object)
        add(finder, call);
    else
        block(finder, OBSTACLE_UNDESCRIBED, call);
}

static guint hash_step(gconstpointer step)
{
    uint64_t hash = 0, word;
    for (size_t at = 0; at < offsetof(PassStep, call); at += sizeof word) {
        memcpy(&word, (const char *)step + at, sizeof word);
        hash = record_fold(hash, word);
    }
    return (guint)hash;
}

static gboolean steps_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, offsetof(PassStep, call)) == 0;
}

Passes *passes_find(const Recording *recording)
{
    Passes *result = g_new0(Passes, 1);
    result->passes = g_ptr_array_new_with_free_func(pass_free);
    result->steps = g_hash_table_new_full(hash_step, steps_equal, g_free, NULL);
    g_autoptr(GHashTable) arguments = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) contents = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GArray) commands = g_array_new(FALSE, FALSE, sizeof(Command));
    g_autoptr(GPtrArray) just_sent = g_ptr_array_new();
    Finder finder = {result, arguments, contents, seen, commands, just_sent, false};

    if (!recording->is_complete)
        block(&finder, OBSTACLE_INCOMPLETE, NULL);
    for (guint i = 0; i < recording->calls->len && !result->obstacle.kind; i++)
        if (recording_call(recording, i)->record.status == 0)
            add_call(&finder, recording_call(recording, i));
    if (!result->obstacle.kind)
        end_stretch(&finder);
    if (result->passes->len == 0)
        block(&finder, OBSTACLE_NO_READ, recording_find(recording, RECORD_LAUNCH));
    return result;
}

GPtrArray *pass_sources(const Pass *pass)
{
    GPtrArray *sources = g_ptr_array_new();
    g_autoptr(GHashTable) programs = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) texts = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < pass->steps->len; i++) {
        const RecordedObject *program = ((const PassStep *)pass->steps->pdata[i])->program;
        if (program && g_hash_table_add(programs, (void *)program) &&
            g_hash_table_add(texts, program->creation->text))
            g_ptr_array_add(sources, program->creation->text);
    }
    return sources;
}

guint pass_single_lap(const Pass *pass)
{
    /* The Knuth-Morris-Pratt table of the reversed steps gives the period of every ending. */
    const guint count = pass->steps->len;
    void *const *last = pass->steps->pdata + count - 1;
    g_autofree guint *border = g_new0(guint, count);
    guint repeated = 0;
    for (guint i = 1; i < count; i++) {
        guint length = border[i - 1];
        while (length > 0 && *(last - i) != *(last - length))
            length = border[length - 1];
        border[i] = length + (*(last - i) == *(last - length));
        const guint period = i + 1 - border[i];
        if ((i + 1) % period == 0)
            repeated = MAX(repeated, border[i]);
    }
    return count - repeated;
}

void passes_free(Passes *passes)
{
    if (!passes)
        return;
    g_ptr_array_unref(passes->passes);
    g_hash_table_unref(passes->steps);
    g_free(passes);
}
