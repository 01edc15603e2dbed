/* argument.h: the bytes of an argument that a recorded program passes by value. */
#pragma once

#include "job/clgrade_plan.h"

typedef struct {
    uint64_t words[1 + CLG_MORE_WORDS];
} ArgumentBytes;

/* size is at most that of ArgumentBytes. */
static inline clg_argument argument_from_bytes(const void *data, size_t size)
{
    ArgumentBytes bytes = {0};
    memcpy(&bytes, data, size);
    clg_argument argument = {.kind = CLG_INTEGER, .bytes = size, .value = bytes.words[0]};
    memcpy(argument.more, bytes.words + 1, sizeof argument.more);
    return argument;
}

static inline ArgumentBytes argument_bytes(const clg_argument *argument)
{
    ArgumentBytes bytes = {{argument->value}};
    memcpy(bytes.words + 1, argument->more, sizeof argument->more);
    return bytes;
}
