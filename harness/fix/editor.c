#include "fix/editor.h"

#include <string.h>

#include "base/text.h"

enum {
    /* Reading the statements takes quadratic time or more. */
    MAX_TOKENS = 10000,
    MAX_STEPS = 5000000,
    MAX_PROPOSALS = 16,
};

static bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

static const char *line_start(const Editor *editor, const char *at)
{
    while (at > editor->start && !is_line_end(at[-1]))
        at--;
    return at;
}

static const char *line_end(const Editor *editor, const char *at)
{
    while (at < editor->end && !is_line_end(*at))
        at++;
    return at;
}

static const char *skip_blanks(const Editor *editor, const char *at)
{
    while (at < editor->end && (*at == ' ' || *at == '\t'))
        at++;
    return at;
}

static const char *newline_at(const Editor *editor, const char *at)
{
    if (at == editor->end || *at == '\n')
        return "\n";
    return at + 1 < editor->end && at[1] == '\n' ? "\r\n" : "\r";
}

Editor *editor_new(const SourceFile *file, bool is_cuda, Rule rule, Proposals *proposals)
{
    gsize size = 0;
    const char *text = g_bytes_get_data(file->bytes, &size) ?: "";
    g_autoptr(GArray) all = tokens_scan(text, size);
    if (all->len > MAX_TOKENS || memchr(text, 0, size))
        return NULL;
    Editor *editor = g_new(Editor, 1);
    *editor = (Editor){&editor->syntax,
                       file,
                       is_cuda,
                       rule,
                       text,
                       text + size,
                       .proposals = proposals,
                       .tokens = g_array_new(false, false, sizeof(Token)),
                       .strings = g_string_chunk_new(256)};
    editor->newline = newline_at(editor, line_end(editor, text));
    FOR_VALUES (const Token, token, all)
        if (!token->in_directive)
            g_array_append_vals(editor->tokens, token, 1);
    editor->syntax = (Syntax){(const Token *)editor->tokens->data, (int)editor->tokens->len,
                              &editor->steps_left};
    editor->steps_left = MAX_STEPS;
    return editor;
}

/* NULL when two changes overlap. */
static GBytes *apply_changes(const Editor *editor)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *done = editor->start;
    FOR_ITEMS (change, editor->changes) {
        if (change->from < done)
            return NULL;
        g_string_append(g_string_append_len(text, done, change->from - done), change->text);
        done = change->to;
    }
    g_string_append_len(text, done, editor->end - done);
    return g_string_free_to_bytes(g_steal_pointer(&text));
}

void editor_propose(Editor *editor)
{
    Proposals *proposals = editor->proposals;
    g_autoptr(GBytes) bytes =
        editor->changes.count && proposals->count < MAX_PROPOSALS && editor->steps_left > 0
            ? apply_changes(editor)
            : NULL;
    g_clear_pointer(&editor->changes.items, g_free);
    editor->changes.count = 0;
    bool is_new = bytes && !g_bytes_equal(bytes, editor->file->bytes);
    FOR_ITEMS (earlier, *proposals)
        is_new = is_new && !g_bytes_equal(bytes, earlier->bytes);
    if (is_new)
        *LIST_ADD(*proposals) =
            (Proposal){editor->rule, text_intern_path(editor->file->path), g_steal_pointer(&bytes)};
}

const char *editor_printf(Editor *editor, const char *format, ...)
{
    g_autofree char *text = TEXT_FROM_ARGUMENTS(format);
    return g_string_chunk_insert(editor->strings, text);
}

static bool exists(const Editor *editor, Span span)
{
    return span.first >= 0 && span.first < span.end && span.end <= editor->code->count;
}

static const char *token_start(const Editor *editor, int at)
{
    return editor->code->tokens[at].text;
}

static const char *token_end(const Editor *editor, int at)
{
    return token_start(editor, at) + editor->code->tokens[at].length;
}

static const char *keep(Editor *editor, const char *from, const char *to)
{
    return g_string_chunk_insert_len(editor->strings, from, to - from);
}

const char *editor_text(Editor *editor, Span span)
{
    return exists(editor, span)
               ? keep(editor, token_start(editor, span.first), token_end(editor, span.end - 1))
               : "";
}

const char *editor_word(Editor *editor, int at)
{
    return editor_text(editor, (Span){at, at + 1});
}

const char *editor_indent(Editor *editor, int at)
{
    if (!exists(editor, (Span){at, at + 1}))
        return "";
    const char *start = line_start(editor, token_start(editor, at));
    return keep(editor, start, skip_blanks(editor, start));
}

const char *editor_indent_step(Editor *editor, int at)
{
    const Span body = function_at(editor->code, at).body;
    const char *inner = editor_indent(editor, body.first + 1);
    const size_t outer = strlen(editor_indent(editor, body.end - 1));
    return strlen(inner) > outer ? inner + outer : "    ";
}

bool editor_starts_line(const Editor *editor, int at)
{
    return exists(editor, (Span){at, at + 1}) &&
           skip_blanks(editor, line_start(editor, token_start(editor, at))) ==
               token_start(editor, at);
}

/* Changes are kept in the file's order, and those at one place in the order that they came. */
void editor_change_bytes(Editor *editor, const char *from, const char *to, const char *text)
{
    /* Several errors may ask for one change. */
    FOR_ITEMS (earlier, editor->changes)
        if (earlier->from == from && earlier->to == to && g_str_equal(earlier->text, text))
            return;
    Splice *place = LIST_ADD(editor->changes);
    for (; place > editor->changes.items && place[-1].from > from; place--)
        *place = place[-1];
    *place = (Splice){from, to, g_string_chunk_insert(editor->strings, text)};
}

void editor_replace(Editor *editor, Span span, const char *text)
{
    if (exists(editor, span))
        editor_change_bytes(editor, token_start(editor, span.first),
                            token_end(editor, span.end - 1), text);
}

void editor_replace_word(Editor *editor, int at, const char *text)
{
    editor_replace(editor, (Span){at, at + 1}, text);
}

void editor_put_before(Editor *editor, int at, const char *text)
{
    if (exists(editor, (Span){at, at + 1}))
        editor_change_bytes(editor, token_start(editor, at), token_start(editor, at), text);
}

void editor_put_after(Editor *editor, int at, const char *text)
{
    if (exists(editor, (Span){at, at + 1}))
        editor_change_bytes(editor, token_end(editor, at), token_end(editor, at), text);
}

void editor_lengthen(Editor *editor, Span size)
{
    guint64 number = 0;
    if (g_ascii_string_to_unsigned(editor_text(editor, size), 10, 1, G_MAXINT32, &number, NULL))
        editor_replace(editor, size, editor_printf(editor, "%" G_GUINT64_FORMAT, number + 1));
    else
        editor_put_after(editor, size.end - 1, " + 1");
}

void editor_delete_tokens(Editor *editor, const Token *first, const Token *last)
{
    const char *from = first->text, *to = skip_blanks(editor, last->text + last->length);
    if (skip_blanks(editor, line_start(editor, from)) == from && to < editor->end &&
        is_line_end(*to)) {
        from = line_start(editor, from);
        to += strlen(newline_at(editor, to));
    }
    editor_change_bytes(editor, from, to, "");
}

void editor_delete(Editor *editor, Span span)
{
    if (exists(editor, span))
        editor_delete_tokens(editor, &editor->code->tokens[span.first],
                             &editor->code->tokens[span.end - 1]);
}

void editor_add_statement(Editor *editor, int after, const char *indent, const char *text)
{
    if (!exists(editor, (Span){after, after + 2}))
        return;
    const char *end = line_end(editor, token_end(editor, after));
    if (end < token_start(editor, after + 1))
        editor_change_bytes(editor, end, end,
                            editor_printf(editor, "%s%s%s", newline_at(editor, end), indent, text));
    else
        editor_put_after(editor, after, editor_printf(editor, " %s", text));
}

void editor_add_beside(Editor *editor, const Nest *nest, int level, bool after, const char *text)
{
    if (level < 1 || level >= nest->count)
        return;
    const Span parent = nest->items[level - 1], statement = nest->items[level];
    const char *indent = editor_indent(editor, statement.first);
    if (syntax_is(editor->code, parent.first, " { ")) {
        editor_add_statement(editor, (after ? statement.end : statement.first) - 1, indent, text);
    } else if (editor_starts_line(editor, statement.first)) {
        editor_put_after(editor, statement.first - 1, " {");
        editor_add_statement(editor, (after ? statement.end : statement.first) - 1, indent, text);
        editor_add_statement(editor, statement.end - 1, editor_indent(editor, parent.first), "}");
    } else {
        editor_put_before(editor, statement.first,
                          after ? "{ " : editor_printf(editor, "{ %s ", text));
        editor_put_after(editor, statement.end - 1,
                         after ? editor_printf(editor, " %s }", text) : " }");
    }
}

void editor_free(Editor *editor)
{
    g_free(editor->changes.items);
    g_array_unref(editor->tokens);
    g_string_chunk_free(editor->strings);
    g_free(editor);
}

void proposals_clear(Proposals *proposals)
{
    FOR_ITEMS (proposal, *proposals)
        g_bytes_unref(proposal->bytes);
    g_free(proposals->items);
}
