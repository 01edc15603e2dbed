/* host_output.h: what the text that a build or a program printed says about why it failed. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The end of the text, which it borrows. */
const char *host_output_last_words(const char *output);

/* A build's first error and what follows it, or else the end of the log. Interned. */
const char *host_output_first_error(const char *log);

/* Whether a compiler or CMake rejects a line of one of those paths; NULL stands for any file. A
 * header that is missing does not count, since the machine may be what lacks it. */
bool host_output_has_compile_error(const char *log, GHashTable *paths);

/* Whether a build misses a tool, a package, or something that the sandbox refuses. */
bool host_output_lacks_tool(const char *log);

/* Whether a program's last words are about a file that it could not read or write. */
bool host_output_blames_file(const char *output);

/* The log with nvcc's "file(12): error:" written as other compilers write it. */
char *host_output_in_usual_form(const char *log);
