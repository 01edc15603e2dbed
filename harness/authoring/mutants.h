/* mutants.h: a right kernel with one small fault put in, which a fair task must notice. */
#pragma once

#include <glib.h>

enum {
    MUTANTS_MAX_OF_A_KIND = 12
};

typedef struct {
    const char *kind; /* "guard loosened", "barrier dropped" or "index shifted" */
    int line;
    const char *change; /* The code, before and after. Interned, as is the text. */
    const char *text;
} Mutant;

/* An array of Mutant, with the source's own line numbers. Where a kind has more places
 * than the limit, they are taken at even steps. */
GArray *mutants_make(const GString *source);

/* The source with every kernel returning at once. */
GBytes *mutants_do_nothing(const GString *source);
