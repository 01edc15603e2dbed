/* input_file.h: a student's own inputs for `clgrade run`. docs/debugging.md gives the format. */
#pragma once

#include "task/reference.h"

enum {
    INPUT_FILE_MAX_BYTES = 1 << 20,
};

typedef struct {
    guint32 bits;
    int line;
} InputValue;

typedef struct {
    clg_shape shape;
    GArray *values[CLG_MAX_TASK_BUFFERS]; /* InputValue; empty for an output. */
} InputFile;

/* The values fit the shape and keep the task's rules. A fault in the text is ERROR_USAGE. */
InputFile *input_file_parse(const clg_task *task, const char *text, size_t size, GError **error);

/* The same for a file, which errors name. */
InputFile *input_file_load(const clg_task *task, const char *path, GError **error);

/* Fills an array with one input's values. */
void input_file_copy(const InputFile *file, int buffer, guint32 *to);

void input_file_free(InputFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InputFile, input_file_free)
