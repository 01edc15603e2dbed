#include "fix/accesses.h"

#include <string.h>

static void propose_initial_value(Editor *editor, Span line, const char *name)
{
    const Syntax *code = editor->code;
    const int named = find_word(code, line, name);
    if (named < 0)
        return;
    const int declared = declaration_of(code, named);
    const int end = syntax_walk(code, declared, 1, " , ; = ");
    const Span type = {syntax_walk(code, declared, -1, " ; } ") + 1, declared};
    if (!syntax_is(code, end, " , ; ") || find_word(code, type, " __local local __shared__ ") >= 0)
        return;
    editor_put_after(editor, end - 1, end == declared + 1 ? " = 0" : " = {0}");
    editor_propose(editor);
}

/* Gives an "else" to each guarded store into a tile, or into this one only. */
static void propose_else(Editor *editor, Span body, const char *name)
{
    const Syntax *code = editor->code;
    for (int at = body.first; at < body.end; at++) {
        if (!syntax_is(code, at, name) || !syntax_is(code, at - 1, " ) { ; "))
            continue;
        const Nest nest = nest_around(code, at);
        const Span whole = nest_with_condition(code, &nest);
        const int sign = syntax_walk(code, at, 1, " = ; ");
        if (whole.first == at || !whole.end || !syntax_is(code, sign, " = "))
            continue;
        const char *target = editor_text(editor, (Span){at, sign});
        const char *indent = editor_indent(editor, whole.first);
        if (editor_starts_line(editor, at)) {
            editor_add_statement(editor, whole.end - 1, indent, "else");
            editor_add_statement(editor, whole.end - 1, editor_indent(editor, at),
                                 editor_printf(editor, "%s = 0;", target));
        } else {
            editor_add_statement(editor, whole.end - 1, indent,
                                 editor_printf(editor, "else %s = 0;", target));
        }
    }
    editor_propose(editor);
}

void accesses_propose_zero(Editor *editor, const Finding *finding)
{
    const Span line = line_span(editor->code, finding->line);
    const char *name =
        editor_printf(editor, " %.*s ", (int)strcspn(finding->element, "[."), finding->element);
    propose_initial_value(editor, line, name);
    propose_else(editor, function_named(editor->code, finding->kernel).body, name);
}

/* The assignment to the finding's array on a line; an empty nest if there is none. */
static Nest store_on(Editor *editor, const Finding *finding, int line, int *sign)
{
    const Syntax *code = editor->code;
    const char *name = editor_printf(editor, " %s ", finding->array);
    const Span span = line_span(code, line);
    for (int at = span.first; at < span.end; at++) {
        if (!syntax_is(code, at, name))
            continue;
        const Nest nest = nest_around(code, at);
        *sign = syntax_walk(code, at, 1, ASSIGNMENTS "; ");
        if (nest_innermost(&nest).first == at - syntax_is(code, at - 1, " * "))
            return nest;
    }
    return (Nest){0};
}

void accesses_propose_no_store(Editor *editor, const Finding *finding)
{
    const Syntax *code = editor->code;
    const int lines[] = {finding->line, finding->other_line};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        int sign = 0;
        const Nest nest = store_on(editor, finding, lines[i], &sign);
        if (nest.count && syntax_is(code, sign, " = ") && syntax_is(code, sign + 2, " ; ") &&
            !is_word(code, sign + 1))
            editor_delete(editor, nest_with_condition(code, &nest));
        editor_propose(editor);
    }
}

void accesses_propose_atomic(Editor *editor, const Finding *finding)
{
    const Syntax *code = editor->code;
    int sign = 0;
    const Nest nest = store_on(editor, finding, finding->line, &sign);
    const Span store = nest_innermost(&nest);
    const bool is_pointer = syntax_is(code, store.first, " * ");
    /* An index that varies means that each work-item was meant to have its own element. */
    if (!store.end || !syntax_is(code, sign, " += ") ||
        (syntax_is(code, sign - 1, " ] ") && !syntax_is(code, sign - 2, " 0 ")))
        return;
    editor_replace(editor, store,
                   editor_printf(editor, "%s(%s%s, %s);",
                                 editor->is_cuda ? "atomicAdd" : "atomic_add",
                                 is_pointer ? "" : "&",
                                 editor_text(editor, (Span){store.first + is_pointer, sign}),
                                 editor_text(editor, (Span){sign + 1, store.end - 1})));
    editor_propose(editor);
}

void accesses_propose_unaligned(Editor *editor, const Finding *finding)
{
    const Syntax *code = editor->code;
    const Span line = line_span(code, finding->line);
    for (int at = line.first; at < line.end && !editor->is_cuda; at++) {
        if (!syntax_is(code, at, " * ") || !syntax_is(code, at + 1, " ( "))
            continue;
        const Span cast = syntax_inside(code, at + 1);
        const char *type = editor_word(editor, cast.end - 2);
        const char *width = type + strcspn(type, "123456789");
        if (!syntax_is(code, cast.end - 1, " * ") || !*width ||
            !syntax_is(code, cast.end + 1, " ( "))
            continue;
        const Span address = syntax_inside(code, cast.end + 1);
        const char *pointer = editor_text(editor, address);
        const Span value = {address.end + 2, syntax_walk(code, address.end + 2, 1, " ; ")};
        if (syntax_is(code, address.end + 1, " = "))
            editor_replace(editor, (Span){at, value.end},
                           editor_printf(editor, "vstore%s(%s, 0, %s)", width,
                                         editor_text(editor, value), pointer));
        else
            editor_replace(editor, (Span){at, address.end + 1},
                           editor_printf(editor, "vload%s(0, %s)", width, pointer));
    }
    editor_propose(editor);
}

/* For a tile with one subscript, whose rows' length stands in its declaration and in every use. */
static void pad_flat_tile(Editor *editor, int declared)
{
    const Syntax *code = editor->code;
    const int length = syntax_inside(code, declared + 1).end - 1;
    const int end = function_at(code, declared).body.end;
    if (!syntax_is(code, length - 1, " * "))
        return;
    const char *longer = editor_printf(editor, "(%s + 1)", editor_word(editor, length));
    editor_replace_word(editor, length, longer);
    for (int use = declared; (use = find_name(code, (Span){use + 1, end}, declared)) >= 0;)
        editor_replace_word(editor, find_name(code, syntax_inside(code, use + 1), length), longer);
}

void accesses_propose_padding(Editor *editor, int line)
{
    const Syntax *code = editor->code;
    const Span span = line_span(code, line);
    for (int at = span.first; at < span.end; at++) {
        if (!is_word(code, at) || !syntax_is(code, at + 1, " [ "))
            continue;
        const int declared = declaration_of(code, at);
        Span row = syntax_inside(code, declared + 1);
        while (syntax_is(code, row.end + 1, " [ "))
            row = syntax_inside(code, row.end + 1);
        if (row.first > declared + 2)
            editor_lengthen(editor, row);
        else if (syntax_is(code, declared + 1, " [ "))
            pad_flat_tile(editor, declared);
        editor_propose(editor);
    }
}
