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
    const char *text; /* Points into the source. */
    size_t length;
    int line;              /* Physical, from 1. */
    bool in_directive;     /* Part of a preprocessor line. */
    bool starts_directive; /* Its "#". */
} Token;

/* An array of Token. */
GArray *tokens_scan(const char *text, size_t size);

/* The tokens joined by spaces, to compare code whatever its comments and layout. */
char *tokens_code(const char *text, size_t size, bool with_directives);

bool token_is(const Token *token, const char *text);
bool token_is_among(const Token *token, const char *const *texts); /* NULL is the last. */
