#include "review/syntax.h"

#include <string.h>

bool syntax_is(const Syntax *syntax, int at, const char *words)
{
    return at >= 0 && at < syntax->count && token_is_among(&syntax->tokens[at], words);
}

int syntax_walk(const Syntax *syntax, int at, int step, const char *stops)
{
    for (int depth = 0; at >= 0 && at < syntax->count; at += step) {
        if (!depth && syntax_is(syntax, at, stops))
            break;
        if (syntax->steps_left && --*syntax->steps_left < 0)
            return step > 0 ? syntax->count : -1;
        const Token *token = &syntax->tokens[at];
        if (token->kind == TOKEN_SYMBOL)
            depth += step * (!!strchr("([{", *token->text) - !!strchr(")]}", *token->text));
        if (depth < 0)
            break;
    }
    return at;
}

Span syntax_inside(const Syntax *syntax, int bracket)
{
    return (Span){bracket + 1, syntax_walk(syntax, bracket + 1, 1, "")};
}

bool span_has(Span span, int at)
{
    return span.first <= at && at < span.end;
}
