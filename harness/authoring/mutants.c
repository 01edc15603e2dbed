#include "authoring/mutants.h"

#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "review/syntax.h"
#include "submission/tokens.h"

typedef struct {
    const GString *text;
    Syntax code;
    GHashTable *pointers; /* The names of parameters that are pointers. */
    int loop_header_end;
} Source;

/* Those tokens become `before`, themselves if they are kept, and `after`. */
typedef struct {
    Span span;
    const char *before, *after;
    bool keeps_inside;
} Edit;

static const char *text_of(const Source *source, Span span)
{
    const Token *from = &source->code.tokens[span.first], *to = &source->code.tokens[span.end - 1];
    return text_keep(g_strndup(from->text, to->text + to->length - from->text));
}

static const char *word_at(const Source *source, int at)
{
    at = CLAMP(at, 0, source->code.count - 1);
    return text_of(source, (Span){at, at + 1});
}

static void find_pointers(Source *source)
{
    const Syntax *code = &source->code;
    for (int at = 0; at < code->count; at++)
        if (syntax_is(code, at - 1 - syntax_is(code, at - 1, " restrict const "), " * ") &&
            syntax_is(code, at + 1, " , ) "))
            g_hash_table_add(source->pointers, (char *)word_at(source, at));
}

/* A loop's own condition is left alone: loosening it mostly makes the run endless. */
static bool loosen_guard(Source *source, int at, Edit *edit)
{
    const Syntax *code = &source->code;
    if (syntax_is(code, at, " for while ") && syntax_is(code, at + 1, " ( "))
        source->loop_header_end = MAX(source->loop_header_end, syntax_inside(code, at + 1).end);
    *edit = (Edit){{at, at + 1}, syntax_is(code, at, " < ") ? "<=" : ">", "", false};
    return at > source->loop_header_end && syntax_is(code, at, " < >= ");
}

static bool drop_barrier(Source *source, int at, Edit *edit)
{
    const Syntax *code = &source->code;
    if (!syntax_is(code, at, " barrier work_group_barrier ") || !syntax_is(code, at + 1, " ( "))
        return false;
    *edit = (Edit){{at, syntax_inside(code, at + 1).end + 1}, "(void)0", "", false};
    return edit->span.end <= code->count;
}

/* Only a parameter is sure to be indexed here, and not declared. */
static bool shift_index(Source *source, int at, Edit *edit)
{
    if (!syntax_is(&source->code, at, " [ "))
        return false;
    *edit = (Edit){syntax_inside(&source->code, at), "(", ") + 1", true};
    return edit->span.first < edit->span.end &&
           g_hash_table_contains(source->pointers, word_at(source, at - 1));
}

static Mutant apply(const Source *source, const char *kind, const Edit *edit)
{
    const Token *first = &source->code.tokens[edit->span.first];
    const char *old = text_of(source, edit->span);
    g_autofree char *new =
        g_strconcat(edit->before, edit->keeps_inside ? old : "", edit->after, NULL);
    const int offset = first->text - source->text->str;

    /* One token on either side tells a line's comparisons apart. */
    const char *left = word_at(source, edit->span.first - 1),
               *right = word_at(source, edit->span.end);
    return (Mutant){
        kind, first->line,
        text_intern_printf("`%s %s %s` became `%s %s %s`", left, old, right, left, new, right),
        text_intern_printf("%.*s%s%s", offset, source->text->str, new, first->text + strlen(old))};
}

GArray *mutants_make(const GString *text)
{
    static const struct {
        const char *name;
        bool (*find)(Source *source, int at, Edit *edit);
    } kinds[] = {
        {"guard loosened", loosen_guard},
        {"barrier dropped", drop_barrier},
        {"index shifted", shift_index},
    };
    g_autoptr(GArray) tokens = tokens_scan(text->str, text->len);
    g_autoptr(GHashTable) pointers = g_hash_table_new(NULL, NULL);
    Source source = {text, {(const Token *)tokens->data, (int)tokens->len, NULL}, pointers, 0};
    find_pointers(&source);

    GArray *mutants = g_array_new(false, false, sizeof(Mutant));
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++) {
        g_autoptr(GArray) edits = g_array_new(false, false, sizeof(Edit));
        Edit edit;
        for (int at = 0; at < source.code.count; at++)
            if (!source.code.tokens[at].in_directive && kinds[k].find(&source, at, &edit))
                g_array_append_val(edits, edit);
        const guint taken = MIN(edits->len, MUTANTS_MAX_OF_A_KIND);
        for (guint i = 0; i < taken; i++) {
            const Mutant mutant =
                apply(&source, kinds[k].name, &g_array_index(edits, Edit, i * edits->len / taken));
            g_array_append_val(mutants, mutant);
        }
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
        in_header = token_is_among(token, " __kernel kernel ") ||
                    (in_header && !token_is_among(token, " { ; "));
    }
    return g_string_free_to_bytes(g_string_append(idle, copied));
}
