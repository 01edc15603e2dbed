/* options.h: how to grade. All zeros is the default. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct Driver;
struct Evidence;

typedef struct {
    const char *device; /* Part of a device's name; NULL prefers a GPU. */
    const char *seed;   /* NULL draws a secret one. */
    guint64 size;       /* Zero lets the task fit the device. */
    gboolean no_sandbox;
    gboolean no_cache;           /* Measure again, even what has been measured before. */
    bool keep_warm;              /* More submissions will follow, so warm the compilers once. */
    int twin;                    /* Which of several devices of that model, from 0. */
    const struct Driver *driver; /* NULL for OpenCL's. */
    /* Gets evidence as soon as one verified lap makes the grade plain. Its timing is then rough,
     * and the laps go on. Not for a task that takes whole programs. */
    void (*preview)(const struct Evidence *evidence, void *user_data);
    void *preview_data;
    const char *results; /* The folder for grades, which no toolchain may hold; may be NULL. */
} GradeOptions;
