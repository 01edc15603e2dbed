#include "fix/statements.h"

#include <string.h>

#include "base/list.h"

int find_word(const Syntax *code, Span span, const char *words)
{
    for (int at = span.first; at < span.end; at++)
        if (syntax_is(code, at, words))
            return at;
    return -1;
}

static bool tokens_match(const Syntax *code, int one, int other)
{
    const Span all = {0, code->count};
    return span_has(all, one) && span_has(all, other) &&
           code->tokens[one].length == code->tokens[other].length &&
           memcmp(code->tokens[one].text, code->tokens[other].text, code->tokens[one].length) == 0;
}

int find_name(const Syntax *code, Span span, int name)
{
    for (int at = span.first; at < span.end; at++)
        if (tokens_match(code, at, name) && !syntax_is(code, at - 1, " . -> "))
            return at;
    return -1;
}

bool is_word(const Syntax *code, int at)
{
    return at >= 0 && at < code->count && code->tokens[at].kind == TOKEN_WORD;
}

bool spans_match(const Syntax *code, Span one, Span other)
{
    bool match = one.end - one.first == other.end - other.first;
    for (int i = 0; match && one.first + i < one.end; i++)
        match = tokens_match(code, one.first + i, other.first + i);
    return match;
}

Span line_span(const Syntax *code, int line)
{
    Span span = {0, 0};
    while (span.first < code->count && code->tokens[span.first].line < line)
        span.first++;
    for (span.end = span.first; span.end < code->count && code->tokens[span.end].line == line;)
        span.end++;
    return span;
}

Function function_next(const Syntax *code, int from)
{
    for (int at = MAX(from, 1); at < code->count; at++) {
        if (!syntax_is(code, at, " ( "))
            continue;
        const Span parameters = syntax_inside(code, at);
        const int brace = parameters.end + 1;
        if (syntax_is(code, brace, " { "))
            return (Function){at - 1, parameters, statement_at(code, brace)};
        at = parameters.end;
    }
    return (Function){0};
}

Function function_at(const Syntax *code, int at)
{
    Function function = function_next(code, 0);
    while (function.body.end && function.body.end <= at)
        function = function_next(code, function.body.end);
    return function.name <= at ? function : (Function){0};
}

Function function_named(const Syntax *code, const char *name)
{
    Function function = function_next(code, 0);
    while (function.body.end && !token_is(&code->tokens[function.name], name))
        function = function_next(code, function.body.end);
    return function;
}

Parameters function_parameters(const Syntax *code, Function function)
{
    Parameters parameters = {0};
    for (int at = function.parameters.first;
         at < function.parameters.end && parameters.count < MAX_PARAMETERS;) {
        const Span span = {at, syntax_walk(code, at, 1, " , ")};
        const bool is_pointer = find_word(code, span, " * [ ") >= 0;
        parameters.items[parameters.count++] =
            (Parameter){span, syntax_walk(code, at, 1, " , [ ") - 1, is_pointer,
                        !is_pointer && find_word(code, span, " float double half ") < 0};
        at = span.end + 1;
    }
    return parameters;
}

const Parameter *parameter_named(const Syntax *code, const Parameters *parameters, int name)
{
    FOR_ITEMS (parameter, *parameters)
        if (tokens_match(code, parameter->name, name))
            return parameter;
    return NULL;
}

bool names_size(const Syntax *code, const Parameters *parameters, int name)
{
    const Parameter *parameter = parameter_named(code, parameters, name);
    return parameter && parameter->is_size;
}

int declaration_of(const Syntax *code, int name)
{
    const int own = find_name(code, (Span){function_at(code, name).parameters.first, name}, name);
    return own >= 0 ? own : find_name(code, (Span){0, name + 1}, name);
}

static int statement_end(const Syntax *code, int first, int depth)
{
    if (depth < MAX_NESTING && syntax_is(code, first, " if for while switch ")) {
        const int end = statement_end(code, syntax_inside(code, first + 1).end + 1, depth + 1);
        return syntax_is(code, first, " if ") && syntax_is(code, end, " else ")
                   ? statement_end(code, end + 1, depth + 1)
                   : end;
    }
    const int last = syntax_is(code, first, " { ") ? syntax_inside(code, first).end
                                                   : syntax_walk(code, first, 1, " ; ");
    return MIN(last + 1, code->count);
}

Span statement_at(const Syntax *code, int first)
{
    return (Span){first, statement_end(code, first, 0)};
}

Span statement_body(const Syntax *code, Span statement)
{
    return statement_at(code, syntax_inside(code, statement.first + 1).end + 1);
}

Span statement_unwrapped(const Syntax *code, Span statement)
{
    const Span inner = statement_at(code, statement.first + 1);
    return syntax_is(code, statement.first, " { ") && inner.end == statement.end - 1 ? inner
                                                                                     : statement;
}

bool statement_is_plain_if(const Syntax *code, Span statement)
{
    return syntax_is(code, statement.first, " if ") &&
           statement_body(code, statement).end == statement.end;
}

bool statement_only_jumps(const Syntax *code, Span statement, const char *jumps)
{
    return syntax_is(code, statement.first, " if ") &&
           syntax_is(code, statement_unwrapped(code, statement_body(code, statement)).first, jumps);
}

/* The statement directly inside another that holds the token, or an empty span. */
static Span child_around(const Syntax *code, Span parent, int at)
{
    int first = parent.end;
    if (syntax_is(code, parent.first, " { do "))
        first = parent.first + 1;
    else if (syntax_is(code, parent.first, " if for while switch "))
        first = statement_body(code, parent).first;
    while (first <= at) {
        const Span child = statement_at(code, first + syntax_is(code, first, " else "));
        if (span_has(child, at))
            return child;
        first = MAX(child.end, first + 1);
    }
    return (Span){0, 0};
}

Nest nest_around(const Syntax *code, int at)
{
    Nest nest = {0};
    for (Span span = function_at(code, at).body; span_has(span, at) && nest.count < MAX_NESTING;
         span = child_around(code, span, at))
        nest.items[nest.count++] = span;
    return nest;
}

Span nest_innermost(const Nest *nest)
{
    return nest->count > 1 ? nest->items[nest->count - 1] : (Span){0, 0};
}

Span nest_with_condition(const Syntax *code, const Nest *nest)
{
    const Span innermost = nest_innermost(nest);
    for (int level = nest->count - 2; level > 0 && level >= nest->count - 3; level--) {
        const Span outer = nest->items[level];
        if (statement_is_plain_if(code, outer) &&
            statement_unwrapped(code, statement_body(code, outer)).first == innermost.first)
            return outer;
    }
    return innermost;
}
