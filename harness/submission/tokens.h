/* tokens.h: splits C-like source into tokens, without comments or layout. Any bytes are accepted.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define UTF8_BOM "\xEF\xBB\xBF"

typedef enum {
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_SYMBOL,
} TokenKind;

typedef struct {
    TokenKind kind;
    int depth;        /* How many braces are open after it. */
    const char *text; /* Points into the source. */
    size_t length;
    int line;              /* Physical, from 1. */
    bool in_directive;     /* Part of a preprocessor line. */
    bool starts_directive; /* Its "#". */
} Token;

/* An array of Token. An empty one follows the last, so each token has a next to look at. */
GArray *tokens_scan(const char *text, size_t size);
GArray *tokens_of_bytes(GBytes *bytes);

/* The tokens joined by spaces, to compare code whatever its comments and layout. */
char *tokens_code(const char *text, size_t size, bool with_directives);

bool token_is(const Token *token, const char *text);

/* Whether it is one of the words, each of which has a space before and after it. */
bool token_is_among(const Token *token, const char *words);
