/* digest.h: the diagnostics in a build log, read as a stream in bounded memory. It knows clang,
 * gcc (in every language it speaks), nvcc, OpenCL drivers, linkers, CMake, make and ninja. */
#pragma once

#include <glib.h>

enum {
    DIGEST_MAX_LINE = 4096,       /* Bytes read of each line. */
    DIGEST_MAX_DIAGNOSTICS = 500, /* Distinct ones kept of each severity. */
    DIGEST_MAX_CONTEXT = 8,       /* Lines kept for each. */
};

typedef enum {
    DIAGNOSTIC_ERROR,
    DIAGNOSTIC_FAILURE, /* A build tool saying that a step failed: an effect, not a cause. */
    DIAGNOSTIC_WARNING,
    DIAGNOSTIC_SEVERITIES,
} DiagnosticSeverity;

/* All text is printable UTF-8, and still untrusted. */
typedef struct {
    DiagnosticSeverity severity;
    char *file;         /* As the compiler spelt it, or the tool's name; NULL when there is none. */
    int line, column;   /* Zero when unknown. */
    char *message;      /* Without the place and the severity. */
    GPtrArray *context; /* Lines as logged: the source, the caret, the notes. */
    guint64 count;      /* Times it was reported. */
} Diagnostic;

typedef struct {
    GPtrArray *diagnostics;                /* By severity, then in the order of the log. */
    guint64 totals[DIAGNOSTIC_SEVERITIES]; /* With repeats, and those past the limit. */
    guint64 lines;
    GPtrArray *tail; /* The last lines, for a log with no error that we recognise. */
} Digest;

Digest *digest_from_text(const char *text, size_t size);

/* Reads to the end; name is for messages. */
Digest *digest_from_descriptor(int fd, const char *name, GError **error);

/* One line with its long paths cut to their last parts, and then itself cut to max_bytes. */
char *digest_shorten(const char *line, size_t max_bytes);

void digest_free(Digest *digest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Digest, digest_free)
