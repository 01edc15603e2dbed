/* interpret.h: one launch on the virtual GPU, with its checks off. */
#pragma once

#include "worker/standin/backend.h"

typedef struct {
    char *data;
    guint64 bytes;
    bool is_written; /* Set by the launch. */
} Span;

/* The step's buffers are the spans. What the kernel prints is added to printed. */
RunEnding interpret(const Kernel *kernel, const clg_step *step, Span *spans, guint count,
                    GString *printed);

/* Whether a launch leaves something behind in the program's own variables. */
bool interpret_keeps_state(const Kernel *kernel);
