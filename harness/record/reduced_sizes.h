/* reduced_sizes.h: edits the constants that set a program's size, so that it runs in a moment. */
#pragma once

#include "submission/submission.h"
#include "task/host_settings.h"

enum {
    SCALE_FACTOR = 4,
};

typedef enum {
    SCALE_REDUCED,
    SCALE_LARGER,  /* Four times the reduced length, or twice each side of a matrix. */
    SCALE_SMALLER, /* A quarter of it, or half of each side. */
    SCALE_FULL,    /* As the student wrote it. */
    SCALES,
} SizeScale;

/* A constant that a source file gives a name: `NAME = 1 << 20` or `#define NAME 1e8`. */
typedef struct {
    char *name;
    double value;
    int line;
    size_t start, end; /* Of the expression, in bytes. */
} NamedConstant;

/* An array of NamedConstant: those that are whole numbers from 1 up. */
GArray *reduced_sizes_constants(const SourceFile *file);

/* A size of at most limit that has as many of the original's small divisors as fit. Where it can,
 * it also keeps an odd or even number of bits, on which a program's last buffer may depend. A power
 * of two becomes the limit if that is one too. */
guint64 reduced_sizes_reduce(guint64 original, guint64 limit);

typedef struct {
    GPtrArray *files;       /* SourceFile: the given ones, and edited copies in place of some. */
    GPtrArray *copies;      /* Owns those. */
    bool is_reduced;        /* Otherwise some size was not found, and nothing is edited. */
    const cJSON *unmatched; /* The first of the task's edits that found nothing, or NULL. */
    /* The first size that the student has made smaller than the task's; path is NULL if none. */
    const char *small_path;
    int small_line;
    double small_value, full_value;
} ReducedFiles;

/* sides is how many sizes the problem has. */
ReducedFiles reduced_sizes_apply(const HostSettings *settings, const GPtrArray *files,
                                 SizeScale scale, guint sides);

void reduced_files_clear(ReducedFiles *reduced);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReducedFiles, reduced_files_clear)
