/* cuda_source.h: takes the host code out of a CUDA file, so that it compiles without a toolkit.
 * Lines keep their numbers. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Takes out includes and host functions. */
GString *cuda_source_for_device(GBytes *source);

/* Takes out the declarations outside device code in which the compiler's log finds an unknown name,
 * such as a global std::vector. Returns whether there were any. */
bool cuda_source_drop_unknown(GString *source, const char *log);

/* The first valid CUDA in the log's errors that our headers lack; NULL if it shows only mistakes.
 */
char *cuda_source_lacked_name(const char *log, guint *line);

/* The line of a kernel template; zero if there is none. */
guint cuda_source_template_line(const GString *source);
