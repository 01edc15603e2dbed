#include "authoring/mutants.h"

#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "submission/tokens.h"

typedef struct {
    const GString *text;
    const Token *tokens;
    guint count;
    guint *partners;      /* For an opening bracket, the index of its closing one; else zero. */
    GHashTable *pointers; /* The names of parameters that are pointers. */
    guint loop_header_end;
} Source;

/* Tokens first to last become `before`, the kept ones among them, and `after`. */
typedef struct {
    guint first, last;
    const char *before, *after;
    bool keeps_inside;
} Edit;

static bool is(const Source *source, guint at, const char *text)
{
    return at < source->count && token_is(&source->tokens[at], text);
}

static const char *text_between(const Source *source, guint first, guint last)
{
    const Token *from = &source->tokens[first], *to = &source->tokens[last];
    return text_keep(g_strndup(from->text, to->text + to->length - from->text));
}

static void survey(Source *source)
{
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(guint));
    for (guint at = 0; at < source->count; at++) {
        if (is(source, at, "(") || is(source, at, "[")) {
            g_array_append_val(open, at);
        } else if ((is(source, at, ")") || is(source, at, "]")) && open->len) {
            source->partners[g_array_index(open, guint, open->len - 1)] = at;
            g_array_set_size(open, open->len - 1);
        }
        const guint star = at - 1 - (is(source, at - 1, "restrict") || is(source, at - 1, "const"));
        if (is(source, star, "*") && (is(source, at + 1, ",") || is(source, at + 1, ")")))
            g_hash_table_add(source->pointers, (char *)text_between(source, at, at));
    }
}

/* A loop's own condition is left alone: loosening it mostly makes the run endless. */
static bool loosen_guard(Source *source, guint at, Edit *edit)
{
    if ((is(source, at, "for") || is(source, at, "while")) && at + 1 < source->count)
        source->loop_header_end = MAX(source->loop_header_end, source->partners[at + 1]);
    *edit = (Edit){at, at, is(source, at, "<") ? "<=" : ">", "", false};
    return at > source->loop_header_end && (is(source, at, "<") || is(source, at, ">="));
}

static bool drop_barrier(Source *source, guint at, Edit *edit)
{
    if (!(is(source, at, "barrier") || is(source, at, "work_group_barrier")) ||
        !is(source, at + 1, "("))
        return false;
    *edit = (Edit){at, source->partners[at + 1], "(void)0", "", false};
    return edit->last;
}

/* Only a parameter is sure to be indexed here, and not declared. */
static bool shift_index(Source *source, guint at, Edit *edit)
{
    if (at == 0 || !is(source, at, "[") || source->partners[at] < at + 2)
        return false;
    *edit = (Edit){at + 1, source->partners[at] - 1, "(", ") + 1", true};
    return g_hash_table_contains(source->pointers, text_between(source, at - 1, at - 1));
}

static Mutant *apply(const Source *source, const char *kind, const Edit *edit)
{
    const char *old = text_between(source, edit->first, edit->last);
    g_autofree char *new =
        g_strconcat(edit->before, edit->keeps_inside ? old : "", edit->after, NULL);
    GString *text = g_string_new_len(source->text->str, source->text->len);
    const size_t offset = source->tokens[edit->first].text - source->text->str;
    g_string_insert(g_string_erase(text, offset, strlen(old)), offset, new);

    /* One token on either side tells a line's comparisons apart. */
    const guint before = edit->first - (edit->first > 0),
                next = MIN(edit->last + 1, source->count - 1);
    const char *left = text_between(source, before, before),
               *right = text_between(source, next, next);
    const Mutant mutant = {
        kind, source->tokens[edit->first].line,
        g_strdup_printf("`%s %s %s` became `%s %s %s`", left, old, right, left, new, right),
        g_string_free_to_bytes(text)};
    return g_memdup2(&mutant, sizeof mutant);
}

static void mutant_free(void *data)
{
    Mutant *mutant = data;
    g_free(mutant->change);
    g_bytes_unref(mutant->text);
    g_free(mutant);
}

GPtrArray *mutants_make(const GString *text)
{
    static const struct {
        const char *name;
        bool (*find)(Source *source, guint at, Edit *edit);
    } kinds[] = {
        {"guard loosened", loosen_guard},
        {"barrier dropped", drop_barrier},
        {"index shifted", shift_index},
    };
    g_autoptr(GArray) tokens = tokens_scan(text->str, text->len);
    g_autofree guint *partners = g_new0(guint, tokens->len);
    g_autoptr(GHashTable) pointers = g_hash_table_new(NULL, NULL);
    Source source = {text, (const Token *)tokens->data, tokens->len, partners, pointers, 0};
    survey(&source);

    GPtrArray *mutants = g_ptr_array_new_with_free_func(mutant_free);
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++) {
        g_autoptr(GArray) edits = g_array_new(false, false, sizeof(Edit));
        Edit edit;
        for (guint at = 0; at < source.count; at++)
            if (!source.tokens[at].in_directive && kinds[k].find(&source, at, &edit))
                g_array_append_val(edits, edit);
        const guint taken = MIN(edits->len, MUTANTS_MAX_OF_A_KIND);
        for (guint i = 0; i < taken; i++)
            g_ptr_array_add(mutants, apply(&source, kinds[k].name,
                                           &g_array_index(edits, Edit, i * edits->len / taken)));
    }
    return mutants;
}

GBytes *mutants_do_nothing(const GString *text)
{
    g_autoptr(GArray) tokens = tokens_scan(text->str, text->len);
    GString *idle = g_string_new(NULL);
    const char *copied = text->str;
    bool in_header = false;
    FOR_VALUES (const Token, token, tokens) {
        if (in_header && token_is(token, "{")) {
            g_string_append_len(idle, copied, token->text + 1 - copied);
            g_string_append(idle, " return;");
            copied = token->text + 1;
        }
        in_header = token_is(token, "__kernel") || token_is(token, "kernel") ||
                    (in_header && !token_is(token, "{") && !token_is(token, ";"));
    }
    return g_string_free_to_bytes(
        g_string_append_len(idle, copied, text->str + text->len - copied));
}
