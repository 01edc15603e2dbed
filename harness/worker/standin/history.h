/* history.h: what buffers have held, and the launches that led from one state to the next.
 *
 * A program repeats its work for many laps, and the interpreter is deterministic. So a launch that
 * has been seen with the same contents only gives its buffers the names of its results. Their bytes
 * are kept within a budget, and those that were dropped are computed again if they are needed. */
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "worker/standin/interpret.h"

/* Equal bytes are one Contents. */
typedef struct Contents Contents;

typedef struct {
    const Kernel *kernel;
    clg_step step;
    guint64 count;
    Contents *inputs[CLG_MAX_ARGUMENTS];
} Question;

typedef struct {
    Question question;
    Contents *outputs[CLG_MAX_ARGUMENTS];
    GString *printed;
    guint number; /* Later launches have higher ones. */
} Answer;

/* For bytes that came from the host. */
Contents *history_name(const char *data, guint64 bytes);

/* Its bytes, which are given, will never be dropped. */
void history_pin(Contents *contents, const char *data);

/* Good until the next call here. */
const char *history_bytes(Contents *contents);

const Answer *history_find(const Question *question);

/* The spans hold the launch's results. */
const Answer *history_add(const Question *question, const Span *spans, const GString *printed);

/* Whether it is time to start afresh. */
bool history_is_full(void);

/* Frees every Contents and Answer. */
void history_forget(void);
