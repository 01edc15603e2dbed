/* kernels.h: what a source's text shows of its kernels, before any compiler has seen it. Macros are
 * not expanded, so this can raise a doubt but never take marks. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *name;                /* Interned. */
    int parameters, arrays;          /* No parameters also stands for a starter's "(...)". */
    int real_arrays, integer_arrays; /* The others' elements have a typedef's name. */
    bool has_statements;
} KernelHead;

/* An empty array of KernelHead. */
GArray *kernels_new(void);

/* Appends the kernels that the text defines. */
void kernels_scan(GArray *kernels, const char *text, size_t size);

/* The same for every Unit of an array, as a new one. */
GArray *kernels_of_units(const GPtrArray *units);

bool kernels_share_a_name(const GArray *kernels, const GArray *others);

bool kernels_have_statements(const GArray *kernels);

/* Whether the code uses a name in capitals that only a -D option could define. */
bool kernels_need_options(const char *text, size_t size);
