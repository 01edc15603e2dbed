#include "fix/conditions.h"

#include <string.h>

/* Operators that bind less tightly than a comparison. */
#define LOOSE_OPERATORS " & | ^ ? && || "

/* An index of the form row * stride + column. */
typedef struct {
    Span row, column;
    int stride;
} MatrixIndex;

static Span without_brackets(const Syntax *code, Span span)
{
    if (syntax_is(code, span.first, " ( ") && syntax_is(code, span.first + 2, " ) ") &&
        is_word(code, span.first + 3) && span.first + 3 < span.end)
        span.first += 3; /* A cast. */
    return syntax_is(code, span.first, " ( ") && syntax_inside(code, span.first).end == span.end - 1
               ? (Span){span.first + 1, span.end - 1}
               : span;
}

/* For a lone variable, the value that it was declared with. */
static Span definition_of(const Syntax *code, Span index)
{
    const int name = index.end == index.first + 1 ? declaration_of(code, index.first) : -1;
    return name >= 0 && syntax_is(code, name + 1, " = ")
               ? (Span){name + 2, syntax_walk(code, name + 2, 1, " , ; ")}
               : index;
}

static bool read_product(const Syntax *code, const Parameters *parameters, Span term,
                         MatrixIndex *index)
{
    term = without_brackets(code, term);
    const bool is_last =
        syntax_is(code, term.end - 2, " * ") && names_size(code, parameters, term.end - 1);
    if (term.end - term.first < 3 || (!is_last && !(syntax_is(code, term.first + 1, " * ") &&
                                                    names_size(code, parameters, term.first))))
        return false;
    index->stride = is_last ? term.end - 1 : term.first;
    index->row = without_brackets(code, is_last ? (Span){term.first, term.end - 2}
                                                : (Span){term.first + 2, term.end});
    return true;
}

static bool read_matrix_index(const Syntax *code, const Parameters *parameters, Span sum,
                              MatrixIndex *index)
{
    const int first = syntax_walk(code, sum.first, 1, " + , ; ");
    const int last = syntax_walk(code, sum.end - 1, -1, " + = ");
    if (first >= sum.end)
        return false;
    index->column = without_brackets(code, (Span){first + 1, sum.end});
    if (read_product(code, parameters, (Span){sum.first, first}, index))
        return true;
    index->column = without_brackets(code, (Span){sum.first, last});
    return read_product(code, parameters, (Span){last + 1, sum.end}, index);
}

/* Whether the span compares lesser, by that operator, with the bound. */
static bool compares(Editor *editor, Span span, Span lesser, const char *sign, const char *bound)
{
    const Syntax *code = editor->code;
    const int length = lesser.end - lesser.first;
    for (int at = span.first; at + length < span.end; at++)
        if (syntax_is(code, at + length, sign) && syntax_is(code, at - 1, " ( && || ; = ") &&
            spans_match(code, (Span){at, at + length}, lesser) &&
            g_str_equal(editor_word(editor, at + length + 1), bound))
            return true;
    return false;
}

static bool is_tested(Editor *editor, int subscript, Span lesser, const char *bound)
{
    const Syntax *code = editor->code;
    const Nest nest = nest_around(code, subscript);
    for (int level = 0; level < nest.count; level++) {
        const Span outer = nest.items[level];
        if (syntax_is(code, outer.first, " if for while ") &&
            compares(editor, syntax_inside(code, outer.first + 1), lesser, " < ", bound))
            return true;
    }
    for (int at = nest.count ? nest.items[0].first + 1 : subscript; at < subscript;) {
        const Span earlier = statement_at(code, at);
        if (statement_only_jumps(code, earlier, " return ") &&
            compares(editor, earlier, lesser, " >= ", bound))
            return true;
        at = earlier.end;
    }
    return compares(editor, (Span){nest_innermost(&nest).first, subscript}, lesser, " < ", bound);
}

static void add(Editor *editor, int subscript, Conditions *conditions, Condition whole)
{
    Condition needed = {.is_for_start = whole.is_for_start};
    for (int part = 0; part < whole.count; part++)
        if (whole.is_for_start ||
            !is_tested(editor, subscript, whole.lesser[part], whole.bound[part])) {
            needed.lesser[needed.count] = whole.lesser[part];
            needed.bound[needed.count++] = whole.bound[part];
        }
    if (needed.count && conditions->count < MAX_CONDITIONS)
        conditions->items[conditions->count++] = needed;
}

/* The likeliest bound comes first. */
typedef enum {
    SIZE_UNUSED,
    SIZE_USED,
    SIZE_MULTIPLIED,
    SIZE_USES,
} SizeUse;

static SizeUse use_of_size(const Syntax *code, Span body, int size)
{
    SizeUse use = SIZE_UNUSED;
    for (int at = body.first; (at = find_name(code, (Span){at + 1, body.end}, size)) >= 0;) {
        if (syntax_is(code, at - 1, " * ") || syntax_is(code, at + 1, " * "))
            return SIZE_MULTIPLIED;
        use = SIZE_USED;
    }
    return use;
}

Conditions conditions_for_buffer(Editor *editor, int subscript)
{
    const Syntax *code = editor->code;
    const Function function = function_at(code, subscript);
    const Parameters parameters = function_parameters(code, function);
    const Span index = {subscript + 2, syntax_walk(code, subscript + 2, 1, " , ; ")};
    Conditions conditions = {0};
    MatrixIndex matrix = {0};
    const bool is_matrix =
        read_matrix_index(code, &parameters, definition_of(code, index), &matrix);
    const char *product = NULL;
    for (SizeUse use = 0; use < SIZE_USES; use++)
        for (int i = parameters.count; i-- > 0;) {
            const int size = parameters.items[i].name;
            if (!parameters.items[i].is_size || use_of_size(code, function.body, size) != use)
                continue;
            const char *bound = editor_word(editor, size);
            product = product ? editor_printf(editor, "%s * %s", bound, product) : bound;
            if (!is_matrix)
                add(editor, subscript, &conditions, (Condition){{index}, {bound}, 1, false});
            else if (find_name(code, (Span){size, size + 1}, matrix.stride) < 0)
                add(editor, subscript, &conditions,
                    (Condition){{matrix.column, matrix.row},
                                {editor_word(editor, matrix.stride), bound},
                                2,
                                false});
        }
    if (product && strchr(product, '*'))
        add(editor, subscript, &conditions, (Condition){{index}, {product}, 1, false});
    return conditions;
}

Conditions conditions_for_array(Editor *editor, int subscript)
{
    const Syntax *code = editor->code;
    const int name = declaration_of(code, subscript);
    const char *size = editor_text(editor, syntax_inside(code, name + 1));
    Conditions conditions = {0};
    if (name != subscript && syntax_is(code, name + 1, " [ ") && *size)
        add(editor, subscript, &conditions,
            (Condition){{syntax_inside(code, subscript + 1)}, {size}, 1, false});
    return conditions;
}

Conditions conditions_for_start(Editor *editor, int subscript)
{
    const Span index = syntax_inside(editor->code, subscript + 1);
    const int minus = syntax_walk(editor->code, index.end - 1, -1, " - ");
    Conditions conditions = {0};
    if (minus > index.first)
        add(editor, subscript, &conditions,
            (Condition){{{index.first, minus}},
                        {editor_text(editor, (Span){minus + 1, index.end})},
                        1,
                        true});
    return conditions;
}

const char *condition_text(Editor *editor, const Condition *condition, bool holds)
{
    const char *text = "";
    for (int part = 0; part < condition->count; part++) {
        const Span lesser = condition->lesser[part];
        const bool is_loose =
            syntax_walk(editor->code, lesser.first, 1, LOOSE_OPERATORS) < lesser.end;
        text = editor_printf(editor, is_loose ? "%s%s(%s) %s %s" : "%s%s%s %s %s", text,
                             !part   ? ""
                             : holds ? " && "
                                     : " || ",
                             editor_text(editor, lesser),
                             holds != condition->is_for_start ? "<" : ">=", condition->bound[part]);
    }
    return text;
}

const char *condition_negated(Editor *editor, Span condition)
{
    const Syntax *code = editor->code;
    const char *text = "";
    for (int at = condition.first; at < condition.end;) {
        const int end = syntax_walk(code, at, 1, " || ");
        const int sign = syntax_walk(code, at, 1, " >= > ");
        if (sign >= end || syntax_walk(code, at, 1, LOOSE_OPERATORS) < end)
            return editor_printf(editor, "!(%s)", editor_text(editor, condition));
        text = editor_printf(
            editor, "%s%s%s %s %s", text, *text ? " && " : "",
            editor_text(editor, (Span){at, sign}),
            syntax_is(code, sign, " >= ") ? "<" : "<=", editor_text(editor, (Span){sign + 1, end}));
        at = end + 1;
    }
    return text;
}
