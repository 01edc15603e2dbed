/* syntax.h: finds its way through the tokens of C-like source, which need not be well formed. A
 * place is a token's index, and one outside the source is never an error. */
#pragma once

#include "submission/tokens.h"

typedef struct {
    const Token *tokens;
    int count;
    long *steps_left; /* May be NULL. Once they are used up, each walk ends at the source's edge. */
} Syntax;

/* The tokens from first up to, but without, end. */
typedef struct {
    int first, end;
} Span;

/* Whether the token is one of the words, each of which has a space before and after it. */
bool syntax_is(const Syntax *syntax, int at, const char *words);

/* Walks forwards or backwards, over whole brackets, to the first of the stops or to a bracket that
 * encloses the start. */
int syntax_walk(const Syntax *syntax, int at, int step, const char *stops);

/* What stands between an opening bracket and its closing one. */
Span syntax_inside(const Syntax *syntax, int bracket);

bool span_has(Span span, int at);
