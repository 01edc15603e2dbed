#include "worker/standin/history.h"

#include "base/list.h"

enum {
    DROPPABLE_BYTES = 128 << 20,
    PINNED_BYTES = 256 << 20,
    MAX_ANSWERS = 32768,
    /* Past this, computing results again has cost more than remembering them is likely to save. */
    MAX_REPEATS_PER_ANSWER = 2,
};

struct Contents {
    XXH128_hash_t digest;
    guint64 size;
    char *bytes;         /* NULL once dropped. */
    guint holds;         /* By launches that are about to run again. */
    const Answer *maker; /* NULL when it is pinned. */
    GList place;         /* Among the droppable. */
};

static GHashTable *known, *answers;
static GQueue droppable; /* The least recently used comes first. */
static guint64 droppable_bytes, pinned_bytes, repeats;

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
    g_free(((Contents *)contents)->bytes);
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

static void make_room(guint64 size)
{
    for (GList *place = droppable.head; place && droppable_bytes + size > DROPPABLE_BYTES;) {
        Contents *oldest = place->data;
        place = place->next;
        if (oldest->holds)
            continue;
        unlist(oldest);
        g_clear_pointer(&oldest->bytes, g_free);
    }
}

/* Gives it those bytes if it has none, and marks it as just used. */
static void keep(Contents *contents, const char *data, bool pins)
{
    if (contents->bytes && !contents->maker)
        return;
    if (contents->bytes)
        unlist(contents);
    make_room(contents->size);
    if (!contents->bytes)
        contents->bytes = g_memdup2(data, contents->size);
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

void history_pin(Contents *contents, const char *data)
{
    keep(contents, data, true);
}

static int compare_answers(const void *left, const void *right)
{
    return (int)(*(Answer *const *)left)->number - (int)(*(Answer *const *)right)->number;
}

/* The launches that lead to it from what is still kept, in order. Each holds its inputs. */
static GPtrArray *list_makers(const Contents *wanted)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    GPtrArray *makers = g_ptr_array_new();
    g_ptr_array_add(makers, (void *)wanted->maker);
    for (guint next = 0; next < makers->len; next++) {
        const Question *question = &((const Answer *)makers->pdata[next])->question;
        for (guint i = 0; i < question->count; i++) {
            Contents *input = question->inputs[i];
            input->holds++;
            if (!input->bytes && g_hash_table_add(listed, (void *)input->maker))
                g_ptr_array_add(makers, (void *)input->maker);
        }
    }
    g_ptr_array_sort(makers, compare_answers);
    return makers;
}

static void run_again(const Answer *answer)
{
    const Question *question = &answer->question;
    Span spans[CLG_MAX_ARGUMENTS];
    for (guint i = 0; i < question->count; i++) {
        Contents *input = question->inputs[i];
        spans[i] = (Span){.data = g_memdup2(input->bytes, input->size), .bytes = input->size};
        input->holds--;
    }
    g_autoptr(GString) printed = g_string_new(NULL);
    interpret(question->kernel, &question->step, spans, question->count, printed);
    for (guint i = 0; i < question->count; i++) {
        keep(answer->outputs[i], spans[i].data, false);
        g_free(spans[i].data);
    }
    repeats++;
}

const char *history_bytes(Contents *contents)
{
    g_autoptr(GPtrArray) makers = contents->bytes ? NULL : list_makers(contents);
    contents->holds++;
    FOR_EACH (const Answer, maker, makers)
        run_again(maker);
    keep(contents, NULL, false);
    contents->holds--;
    return contents->bytes;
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
    const guint64 count = known ? g_hash_table_size(answers) : 0;
    return pinned_bytes > PINNED_BYTES || count >= MAX_ANSWERS ||
           repeats > MAX_REPEATS_PER_ANSWER * count;
}

void history_forget(void)
{
    g_clear_pointer(&known, g_hash_table_unref);
    g_clear_pointer(&answers, g_hash_table_unref);
    g_queue_init(&droppable);
    droppable_bytes = pinned_bytes = repeats = 0;
}
