/* conditionals.h: makes every compiler see the code that the virtual GPU saw. Its compiler is given
 * a copy of the source that tells which branches of #if it took, and a device gets only those. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Conditionals Conditionals;

Conditionals *conditionals_new(GBytes *source);

/* With the source's line numbers. Each branch that is taken defines a function with those
 * qualifiers. */
GString *conditionals_marked_source(const Conditionals *conditionals, const char *qualifiers);

/* The source with no conditional left, and empty lines for the branches whose function is missing.
 */
GBytes *conditionals_resolve(const Conditionals *conditionals,
                             bool (*is_defined)(const char *function, void *context),
                             void *context);

void conditionals_free(Conditionals *conditionals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conditionals, conditionals_free)
