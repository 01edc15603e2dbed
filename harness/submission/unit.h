/* unit.h: a kernel file with its includes pasted in and its #line directives removed. Compilers get
 * this one text, so they open no file of the student's and every line maps back to a physical one.
 */
#pragma once

#include <glib.h>

/* How the #error that stands for a missing include starts; the include's name follows. */
#define UNIT_MISSING_INCLUDE "clgrade-missing-include"

enum {
    SOURCE_MAX_BYTES = 1 << 20, /* For one file, and for a unit with its includes. */
    SOURCE_MAX_INCLUDES = 256,
};

typedef struct {
    char *path;
    GBytes *bytes;
} SourceFile;

typedef struct {
    const SourceFile *file;
    int line;
} SourceLine;

typedef struct {
    const SourceFile *file;
    GString *text;
    GArray *lines; /* SourceLine, for each line of text. */
} Unit;

/* Finds an included file by its path from the root. Fails with ERROR_MISSING when there is none. */
typedef const SourceFile *(*UnitReader)(const char *path, void *context, GError **error);

/* An include that is not in the submission becomes an #error, since it may sit in a dead #if.
 * In a .c file it stays, for the C library's headers. */
Unit *unit_new(const SourceFile *file, UnitReader read, void *context, GError **error);

/* For a unit made from a preprocessor's output: gives its lines the origins that markers such as
 * `# 12 "kernel.cl"` state, where find knows the file. The first such file becomes the unit's. */
void unit_follow_markers(Unit *unit, UnitReader find, void *context);

/* Puts whole lines in front, which count as the file's first. */
void unit_prepend(Unit *unit, const char *lines);

/* Where a line of the unit's text came from; NULL when it has no such line. */
const SourceLine *unit_origin(const Unit *unit, long line);

void unit_free(Unit *unit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unit, unit_free)

/* The text of a physical line, as valid UTF-8; NULL when there is no such line. */
char *source_file_line(const SourceFile *file, int line);
