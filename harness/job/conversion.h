/* conversion.h: the work of a CLG_CONVERT step. It stands for what a recorded program's host does
 * between the task's buffers and its own, and takes no time. */
#pragma once

#include <glib.h>

#include "job/clgrade_plan.h"

/* The step's third argument: a clg_type, and these. */
enum {
    CONVERSION_TYPE = 3,
    CONVERSION_FROM_WIDE = 4, /* Elements have eight bytes. */
    CONVERSION_TO_WIDE = 8,
    CONVERSION_ADDS_UP = 16, /* The result is one element. */
};

static inline bool conversion_is_copy(guint64 mode)
{
    return mode <= CONVERSION_TYPE;
}

guint conversion_source_element_bytes(guint64 mode);
guint64 conversion_target_bytes(guint64 mode, guint64 source_bytes);

void conversion_run(guint64 mode, void *target, const void *source, guint64 source_bytes);
