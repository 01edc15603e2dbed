/* Answers with equal outlines form a group. Honest answers to a small task are often equal too, so
 * a group is kept only when enough of its answer is unusual: not made of phrases (short runs of
 * tokens) that are in the starter or that much of the class wrote. */
#include "report/similarity.h"

#include "base/list.h"
#include "report/outline.h"
#include "submission/unit.h"

enum {
    PHRASE_TOKENS = 3,
    MIN_UNUSUAL_TOKENS = 20,
    MIN_UNUSUAL_IF_IDENTICAL = 8, /* Equal names, comments and layout are evidence too. */
    COMMON_SHARE = 4, /* A phrase is common when more than one student in this many wrote it, */
    COMMON_FLOOR = 3, /* and more than this many did. */
};

typedef struct {
    size_t students;
    const void *last_source; /* Counts an answer once, however often it repeats the phrase. */
} PhraseUse;

static void group_free(void *pointer)
{
    SimilarGroup *group = pointer;
    g_array_unref(group->students);
    g_bytes_unref(group->outline);
    g_free(group);
}

static const GPtrArray *files_of(const Class *class, size_t student, size_t task)
{
    const ClassAttempt *attempt = class_counted_attempt(&class->students[student].grades[task]);
    return attempt && !json_string_is(attempt->result, "verdict", "not_submitted") ? attempt->files
                                                                                   : NULL;
}

/* A group for each distinct answer, in order of first appearance. */
static GPtrArray *collect_answers(const Class *class, size_t task, size_t *student_count)
{
    GPtrArray *answers = g_ptr_array_new_with_free_func(group_free);
    g_autoptr(GHashTable) by_outline = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    for (size_t i = 0; i < class->student_count; i++) {
        g_autoptr(GBytes) outline = outline_of_files(files_of(class, i, task));
        if (g_bytes_get_size(outline) == 0)
            continue;
        SimilarGroup *group = g_hash_table_lookup(by_outline, outline);
        if (!group) {
            group = g_new0(SimilarGroup, 1);
            group->outline = g_bytes_ref(outline);
            group->students = g_array_new(false, false, sizeof(size_t));
            group->tokens = g_bytes_get_size(outline) / sizeof(OutlineItem);
            g_hash_table_insert(by_outline, outline, group);
            g_ptr_array_add(answers, group);
        }
        g_array_append_val(group->students, i);
        ++*student_count;
    }
    return answers;
}

static size_t phrase_count(GBytes *outline)
{
    const size_t length = g_bytes_get_size(outline) / sizeof(OutlineItem);
    return length < PHRASE_TOKENS ? 0 : length - PHRASE_TOKENS + 1;
}

/* Within a phrase, one name is as good as another. */
static void *phrase_at(GBytes *outline, size_t start)
{
    const OutlineItem *items = g_bytes_get_data(outline, NULL);
    gsize hash = 0;
    for (size_t i = start; i < start + PHRASE_TOKENS; i++)
        hash = hash * 1000003 + (outline_is_name(items[i]) ? 1 : items[i]);
    return GSIZE_TO_POINTER(hash);
}

static void watch_phrases(GHashTable *uses, GBytes *outline)
{
    for (size_t i = 0, count = phrase_count(outline); i < count; i++)
        if (!g_hash_table_contains(uses, phrase_at(outline, i)))
            g_hash_table_insert(uses, phrase_at(outline, i), g_new0(PhraseUse, 1));
}

static void count_phrases(GHashTable *uses, GBytes *outline, const void *source, size_t students)
{
    for (size_t i = 0, count = phrase_count(outline); i < count; i++) {
        PhraseUse *use = g_hash_table_lookup(uses, phrase_at(outline, i));
        if (use && use->last_source != source)
            *use = (PhraseUse){use->students + students, source};
    }
}

static size_t count_unusual_tokens(GHashTable *uses, GBytes *outline, size_t most_students)
{
    size_t common = 0, covered_to = 0;
    for (size_t i = 0, count = phrase_count(outline); i < count; i++) {
        const PhraseUse *use = g_hash_table_lookup(uses, phrase_at(outline, i));
        if (use->students > most_students) {
            common += i + PHRASE_TOKENS - MAX(i, covered_to);
            covered_to = i + PHRASE_TOKENS;
        }
    }
    return g_bytes_get_size(outline) / sizeof(OutlineItem) - common;
}

static bool have_equal_bytes(const GPtrArray *left, const GPtrArray *right)
{
    for (guint i = 0; left->len == right->len && i < left->len; i++)
        if (!g_bytes_equal(((const SourceFile *)left->pdata[i])->bytes,
                           ((const SourceFile *)right->pdata[i])->bytes))
            return false;
    return left->len == right->len;
}

static bool is_identical(const Class *class, size_t task, const GArray *students)
{
    const GPtrArray *first = files_of(class, g_array_index(students, size_t, 0), task);
    for (guint i = 1; i < students->len; i++)
        if (!have_equal_bytes(first, files_of(class, g_array_index(students, size_t, i), task)))
            return false;
    return true;
}

static int compare_groups(const void *left, const void *right)
{
    const SimilarGroup *a = *(SimilarGroup *const *)left, *b = *(SimilarGroup *const *)right;
    return (a->unusual_tokens < b->unusual_tokens) - (a->unusual_tokens > b->unusual_tokens);
}

GPtrArray *similarity_groups(const Class *class, size_t task)
{
    size_t student_count = 0;
    GPtrArray *groups = collect_answers(class, task, &student_count);
    const size_t most_students = MAX(COMMON_FLOOR, student_count / COMMON_SHARE);

    g_autoptr(GHashTable) uses = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    FOR_EACH (const SimilarGroup, group, groups)
        if (group->students->len > 1)
            watch_phrases(uses, group->outline);
    FOR_EACH (const SimilarGroup, group, groups)
        count_phrases(uses, group->outline, group, group->students->len);
    const GPtrArray *starters = class->tasks[task].starters;
    if (starters) {
        g_autoptr(GBytes) starter = outline_of((GBytes *const *)starters->pdata, starters->len);
        count_phrases(uses, starter, starters, most_students + 1);
    }

    for (guint i = groups->len; i-- > 0;) {
        SimilarGroup *group = groups->pdata[i];
        if (group->students->len > 1) {
            group->unusual_tokens = count_unusual_tokens(uses, group->outline, most_students);
            group->identical = is_identical(class, task, group->students);
        }
        if (group->unusual_tokens <
            (group->identical ? MIN_UNUSUAL_IF_IDENTICAL : MIN_UNUSUAL_TOKENS))
            g_ptr_array_remove_index(groups, i);
    }
    g_ptr_array_sort(groups, compare_groups);
    return groups;
}
