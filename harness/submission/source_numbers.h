/* source_numbers.h: works out whole numbers, such as a size or the grid of a <<<...>>>, from host
 * code's text, without running it. It follows names that are set once, macros, and functions of one
 * statement. */
#pragma once

#include "submission/tokens.h"

enum {
    NUMBERS_MAX_ITEMS = 16,
};

typedef struct {
    const Token *first, *end;
} TokenRange;

/* A name that has this value, whatever the code sets it to. */
typedef struct {
    const Token *name;
    gint64 value;
} GivenNumber;

typedef struct SourceNumbers SourceNumbers;

/* The names that the code at place can see. The tokens are borrowed. */
SourceNumbers *source_numbers_new(TokenRange file, const Token *place);

/* The value of a number or a dim3, with 1 for the dimensions left out. False if it is not known. */
bool source_numbers_evaluate(SourceNumbers *numbers, TokenRange expression,
                             const GivenNumber *given, int given_count, gint64 value[3]);

/* The token that a name was copied from, as N in "int n = N"; or the name itself. */
const Token *source_numbers_origin(const SourceNumbers *numbers, const Token *name);

/* Whether the name is set by a division, or a loop may come to the place again with another value
 * in it. */
bool source_numbers_may_be_part(const SourceNumbers *numbers, const Token *name);

/* Splits what follows an opening bracket at its commas, up to the bracket that closes it or a
 * ">>>". Returns that token, or NULL if there is none or there are too many items. */
const Token *source_numbers_split(TokenRange rest, TokenRange items[NUMBERS_MAX_ITEMS], int *count);

void source_numbers_free(SourceNumbers *numbers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceNumbers, source_numbers_free)
