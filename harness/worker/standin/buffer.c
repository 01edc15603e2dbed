/* Buffers, and launches on them. */
#include <stdio.h>

#include "worker/standin/history.h"

enum {
    /* Launches on more than this are simply run. */
    MAX_REMEMBERED_BYTES = 64 << 20,
    NANOSECONDS_PER_COMMAND = 5000,
    AMOUNT_PER_NANOSECOND = 16,
};

struct Buffer {
    char *data;
    guint64 bytes;
    Contents *contents; /* NULL until a launch needs to know. */
    bool is_behind;     /* The data is not yet that of its contents. */
    bool owns_data;
    guint shares;
    GList place;
};

static GQueue buffers;
static guint64 now;

Buffer *buffer_new(guint64 bytes, void *own_memory)
{
    char *data = own_memory ?: g_try_malloc0(bytes);
    if (!data)
        return NULL;
    Buffer *buffer = g_new(Buffer, 1);
    *buffer = (Buffer){data, bytes, .owns_data = !own_memory, .shares = own_memory != NULL,
                       .place = {.data = buffer}};
    g_queue_push_tail_link(&buffers, &buffer->place);
    return buffer;
}

void buffer_free(Buffer *buffer)
{
    g_queue_unlink(&buffers, &buffer->place);
    if (buffer->owns_data)
        g_free(buffer->data);
    g_free(buffer);
}

static char *catch_up(Buffer *buffer)
{
    if (buffer->is_behind)
        memcpy(buffer->data, history_bytes(buffer->contents), buffer->bytes);
    buffer->is_behind = false;
    return buffer->data;
}

/* The host will want the same again in the next lap, or the last lap's result after it has
 * overwritten the first's, so it is pinned. */
const char *buffer_read(Buffer *buffer)
{
    catch_up(buffer);
    if (buffer->contents)
        history_pin(buffer->contents, buffer->data);
    return buffer->data;
}

char *buffer_change(Buffer *buffer)
{
    buffer_read(buffer);
    buffer->contents = NULL;
    return buffer->data;
}

char *buffer_overwrite(Buffer *buffer, guint64 bytes)
{
    if (buffer->is_behind && bytes == buffer->bytes) {
        buffer->is_behind = false;
        buffer->contents = NULL;
    }
    return buffer_change(buffer);
}

char *buffer_share(Buffer *buffer)
{
    buffer->shares++;
    return buffer_change(buffer);
}

void buffer_unshare(Buffer *buffer)
{
    buffer->shares--;
}

static void give_contents(Buffer *buffer, Contents *contents)
{
    buffer->is_behind |= contents != buffer->contents;
    buffer->contents = contents;
    if (buffer->shares)
        buffer_change(buffer);
}

guint64 buffer_hash(Buffer *buffer)
{
    return XXH3_64bits(buffer_read(buffer), buffer->bytes);
}

void buffer_copy(Buffer *to, guint64 to_offset, Buffer *from, guint64 from_offset, guint64 bytes)
{
    if (from->contents && bytes == to->bytes && bytes == from->bytes) {
        give_contents(to, from->contents);
        return;
    }
    const char *source = buffer_read(from) + from_offset;
    memmove(buffer_overwrite(to, bytes) + to_offset, source, bytes);
}

clg_argument invocation_add_buffer(Invocation *invocation, Buffer *buffer, guint64 offset)
{
    guint index = 0;
    while (index < invocation->buffer_count && invocation->buffers[index] != buffer)
        index++;
    invocation->buffers[index] = buffer;
    invocation->buffer_count = MAX(invocation->buffer_count, index + 1);
    return (clg_argument){.kind = CLG_BUFFER, .value = index, .offset = offset};
}

/* The question is NULL for a launch that is not to be remembered. */
static RunEnding run(const Invocation *invocation, const Question *question)
{
    Span spans[CLG_MAX_ARGUMENTS];
    for (guint i = 0; i < invocation->buffer_count; i++)
        spans[i] = (Span){.data = catch_up(invocation->buffers[i]),
                          .bytes = invocation->buffers[i]->bytes};
    g_autoptr(GString) printed = g_string_new(NULL);
    const RunEnding ending =
        interpret(invocation->kernel, &invocation->step, spans, invocation->buffer_count, printed);
    fwrite(printed->str, 1, printed->len, stdout);
    const Answer *answer =
        question && ending == RUN_FINISHED ? history_add(question, spans, printed) : NULL;
    for (guint i = 0; i < invocation->buffer_count; i++) {
        Buffer *buffer = invocation->buffers[i];
        if (spans[i].is_written || buffer->shares)
            buffer->contents = answer && !buffer->shares ? answer->outputs[i] : NULL;
    }
    /* So much output passes the supervisor's limit. */
    return ending == RUN_OVER_OUTPUT ? RUN_FINISHED : ending;
}

static bool can_be_remembered(const Invocation *invocation)
{
    guint64 bytes = 0;
    for (guint i = 0; i < invocation->buffer_count; i++)
        bytes += invocation->buffers[i]->bytes;
    return bytes <= MAX_REMEMBERED_BYTES && !interpret_keeps_state(invocation->kernel);
}

RunEnding backend_launch(const Invocation *invocation)
{
    if (!can_be_remembered(invocation))
        return run(invocation, NULL);
    if (history_is_full()) {
        for (const GList *place = buffers.head; place; place = place->next)
            buffer_change(place->data);
        history_forget();
    }
    Question question = {invocation->kernel, invocation->step, invocation->buffer_count, {NULL}};
    for (guint i = 0; i < question.count; i++) {
        Buffer *buffer = invocation->buffers[i];
        buffer->contents = buffer->contents ?: history_name(buffer->data, buffer->bytes);
        question.inputs[i] = buffer->contents;
    }
    const Answer *answer = history_find(&question);
    if (!answer)
        return run(invocation, &question);
    fwrite(answer->printed->str, 1, answer->printed->len, stdout);
    for (guint i = 0; i < question.count; i++)
        give_contents(invocation->buffers[i], answer->outputs[i]);
    return RUN_FINISHED;
}

guint64 backend_advance_clock(guint64 amount)
{
    return now += NANOSECONDS_PER_COMMAND + amount / AMOUNT_PER_NANOSECOND;
}

guint64 backend_clock(void)
{
    return now;
}
