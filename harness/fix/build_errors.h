/* build_errors.h: edits for what a compiler objects to. */
#pragma once

#include "fix/editor.h"

/* A compiler's error, at a line of the file's own and a column in bytes. */
typedef struct {
    int line, column;
    const char *message;
} BuildError;

/* Makes the change that the compiler itself suggests, or else the usual one. Returns whether there
 * is one. It is not proposed yet, so that all errors of a build can be mended together. */
bool build_errors_mend(Editor *editor, const BuildError *error);

/* Likewise for all characters in the code that only look like those of the language. */
bool build_errors_mend_characters(Editor *editor);
