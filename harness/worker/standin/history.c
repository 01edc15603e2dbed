#include "worker/standin/history.h"

enum {
    DROPPABLE_BYTES = 64 << 20,
    PINNED_BYTES = 256 << 20,
    /* Also bounds the depth of history_bytes. */
    MAX_ANSWERS = 16384,
};

struct Contents {
    XXH128_hash_t digest;
    guint64 size;
    GBytes *bytes;       /* NULL once dropped. */
    const Answer *maker; /* NULL when it is pinned. */
    GList place;         /* Among the droppable. */
};

static GHashTable *known, *answers;
static GQueue droppable; /* The least recently used comes first. */
static guint64 droppable_bytes, pinned_bytes;

static guint hash_contents(const void *contents)
{
    return ((const Contents *)contents)->digest.low64;
}

static gboolean equal_contents(const void *left, const void *right)
{
    return XXH128_isEqual(((const Contents *)left)->digest, ((const Contents *)right)->digest);
}

static void free_contents(void *contents)
{
    g_bytes_unref(((Contents *)contents)->bytes);
    g_free(contents);
}

static guint hash_question(const void *question)
{
    return XXH3_64bits(question, sizeof(Question));
}

static gboolean equal_questions(const void *left, const void *right)
{
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): it has no padding. */
    return memcmp(left, right, sizeof(Question)) == 0;
}

static void free_answer(void *answer)
{
    g_string_free(((Answer *)answer)->printed, true);
    g_free(answer);
}

static void start(void)
{
    if (known)
        return;
    known = g_hash_table_new_full(hash_contents, equal_contents, free_contents, NULL);
    answers = g_hash_table_new_full(hash_question, equal_questions, free_answer, NULL);
}

static void unlist(Contents *contents)
{
    g_queue_unlink(&droppable, &contents->place);
    droppable_bytes -= contents->size;
}

/* Gives it those bytes if it has none, and marks it as just used. */
static void keep(Contents *contents, const char *data, bool pins)
{
    if (contents->bytes && !contents->maker)
        return;
    if (contents->bytes)
        unlist(contents);
    while (droppable.head && droppable_bytes + contents->size > DROPPABLE_BYTES &&
           droppable.length > 2 * CLG_MAX_ARGUMENTS) {
        Contents *oldest = droppable.head->data;
        unlist(oldest);
        g_clear_pointer(&oldest->bytes, g_bytes_unref);
    }
    if (!contents->bytes)
        contents->bytes = g_bytes_new(data, contents->size);
    if (pins) {
        contents->maker = NULL;
        pinned_bytes += contents->size;
        return;
    }
    contents->place = (GList){.data = contents};
    g_queue_push_tail_link(&droppable, &contents->place);
    droppable_bytes += contents->size;
}

static Contents *name(const char *data, guint64 size, const Answer *maker)
{
    start();
    const Contents wanted = {.digest = XXH3_128bits(data, size), .size = size, .maker = maker};
    Contents *contents = g_hash_table_lookup(known, &wanted);
    if (!contents)
        g_hash_table_add(known, contents = g_memdup2(&wanted, sizeof wanted));
    keep(contents, data, !maker);
    return contents;
}

Contents *history_name(const char *data, guint64 bytes)
{
    return name(data, bytes, NULL);
}

static Contents *latest_dropped_input(const Question *question)
{
    Contents *latest = NULL;
    for (guint i = 0; i < question->count; i++) {
        Contents *input = question->inputs[i];
        if (!input->bytes && (!latest || input->maker->number > latest->maker->number))
            latest = input;
    }
    return latest;
}

static G_GNUC_NO_INLINE void run_again(const Answer *answer)
{
    const Question *question = &answer->question;
    Span spans[CLG_MAX_ARGUMENTS];
    for (guint i = 0; i < question->count; i++) {
        gsize size = 0;
        char *data = g_bytes_unref_to_data(history_bytes(question->inputs[i], false), &size);
        spans[i] = (Span){.data = data, .bytes = size};
    }
    g_autoptr(GString) printed = g_string_new(NULL);
    interpret(question->kernel, &question->step, spans, question->count, printed);
    for (guint i = 0; i < question->count; i++) {
        keep(answer->outputs[i], spans[i].data, false);
        g_free(spans[i].data);
    }
}

/* Computing the latest input first tends to bring back the others, with no copy held meanwhile. */
static void bring_back(const Contents *contents)
{
    const Contents *latest = latest_dropped_input(&contents->maker->question);
    if (latest)
        bring_back(latest);
    run_again(contents->maker);
}

GBytes *history_bytes(Contents *contents, bool pins)
{
    if (!contents->bytes)
        bring_back(contents);
    keep(contents, NULL, pins);
    return g_bytes_ref(contents->bytes);
}

const Answer *history_find(const Question *question)
{
    start();
    return g_hash_table_lookup(answers, question);
}

const Answer *history_add(const Question *question, const Span *spans, const GString *printed)
{
    Answer *answer = g_new(Answer, 1);
    *answer = (Answer){.question = *question,
                       .printed = g_string_new_len(printed->str, printed->len),
                       .number = g_hash_table_size(answers)};
    for (guint i = 0; i < question->count; i++)
        answer->outputs[i] =
            spans[i].is_written ? name(spans[i].data, spans[i].bytes, answer) : question->inputs[i];
    g_hash_table_add(answers, answer);
    return answer;
}

bool history_is_full(void)
{
    return known && (pinned_bytes > PINNED_BYTES || g_hash_table_size(answers) >= MAX_ANSWERS);
}

void history_forget(void)
{
    g_clear_pointer(&known, g_hash_table_unref);
    g_clear_pointer(&answers, g_hash_table_unref);
    g_queue_init(&droppable);
    droppable_bytes = pinned_bytes = 0;
}
