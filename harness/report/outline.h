/* outline.h: what is left of source code without its author's names, comments and layout. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A hash of a token, or the number of one of the author's names, in order of first use. */
typedef guint32 OutlineItem;

/* The OutlineItems of some files, read as one program. */
GBytes *outline_of(GBytes *const *files, size_t count);

/* The same for SourceFiles; the array may be NULL. */
GBytes *outline_of_files(const GPtrArray *files);

bool outline_is_name(OutlineItem item);
