/* slim.h: shortens POCL's builds. Each parses a header that declares 10,000 built-in functions, and
 * the first in a process also reads all their definitions: 600 ms, of which a kernel needs 1%.
 * This makes a build about ten times as fast, which a student feels on every check.
 *
 * After the "slim" operation, POCL's opening of those two files gives it copies with only the
 * functions that the sources name. The machine code is the same. A name made by token pasting is
 * missed and fails the build, so a failed slim build proves nothing and is done again in full. */
#pragma once

#include <glib.h>

/* As the "slim" operation, with the built-ins that most kernels need: for a template, whose forks
 * then skip reading the library. */
void slim_to_usual(void);

/* After a build with those, the copy of the library as the "usual_library" operation takes it, so
 * that later runs of clgrade need not make it again. NULL if no copy had to be made. */
GBytes *slim_usual_library(void);

/* Writes a copy of a bitcode library with the functions that keep accepts, and all that they use.
 * It calls the LLVM that POCL has loaded, and fails where that cannot be reached. */
gboolean slim_bitcode(const char *library, const char *copy, gboolean (*keep)(const char *symbol));
