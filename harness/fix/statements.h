/* statements.h: the functions and statements of a source, read from its tokens alone. Macros are
 * not expanded, so any answer may be wrong; an edit that rests on one is graded before it counts.
 */
#pragma once

#include "review/syntax.h"

#define ASSIGNMENTS " = += -= *= /= |= &= ^= "
#define COMPARISONS " < <= > >= "

enum {
    MAX_NESTING = 24,
    MAX_PARAMETERS = 32,
};

/* All zeros is none. */
typedef struct {
    int name;
    Span parameters;
    Span body; /* With its braces. */
} Function;

typedef struct {
    Span span;
    int name;
    bool is_pointer, is_size; /* A size is any integer. */
} Parameter;

typedef struct {
    Parameter items[MAX_PARAMETERS];
    int count;
} Parameters;

/* The statements around a token, from its function's body inwards. */
typedef struct {
    Span items[MAX_NESTING];
    int count;
} Nest;

/* The first token in the span that is one of the words, at any depth; -1 if there is none. */
int find_word(const Syntax *code, Span span, const char *words);

/* Likewise for the first with the same text as the token at name. */
int find_name(const Syntax *code, Span span, int name);

bool is_word(const Syntax *code, int at);
bool spans_match(const Syntax *code, Span one, Span other);

/* The tokens on a physical line. */
Span line_span(const Syntax *code, int line);

/* The first function whose parameters start at or after that place. */
Function function_next(const Syntax *code, int from);
Function function_at(const Syntax *code, int at);
Function function_named(const Syntax *code, const char *name);

Parameters function_parameters(const Syntax *code, Function function);

/* The one that the token names, or NULL. */
const Parameter *parameter_named(const Syntax *code, const Parameters *parameters, int name);
bool names_size(const Syntax *code, const Parameters *parameters, int name);

/* Where the variable that a token names is first named in its function, or else in the file. */
int declaration_of(const Syntax *code, int name);

/* The whole statement that starts there, with its body and its "else". */
Span statement_at(const Syntax *code, int first);

/* What an "if", "for" or "while" controls. */
Span statement_body(const Syntax *code, Span statement);

/* The only statement in a block; anything else is given back as it is. */
Span statement_unwrapped(const Syntax *code, Span statement);

/* Whether it is an "if" with no "else". */
bool statement_is_plain_if(const Syntax *code, Span statement);

/* Whether it is an "if" that only makes one of these jumps. */
bool statement_only_jumps(const Syntax *code, Span statement, const char *jumps);

/* Empty outside a function's body. */
Nest nest_around(const Syntax *code, int at);

/* The innermost statement, or an empty span. */
Span nest_innermost(const Nest *nest);

/* The same, or the plain "if" that controls nothing else. */
Span nest_with_condition(const Syntax *code, const Nest *nest);
