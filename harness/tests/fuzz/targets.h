/* targets.h: our parsers, each behind a function that takes any bytes and aborts if one of its
 * promises is broken. libFuzzer and the seeded test share them. */
#pragma once

#include <glib.h>

typedef struct {
    const char *name;
    void (*run)(GBytes *input);
    const char *text_seed;
    GBytes *(*make_seed)(void); /* For a binary format. */
} FuzzTarget;

/* Ends with a NULL name. */
extern const FuzzTarget fuzz_targets[];

/* A valid input to start from. */
GBytes *fuzz_seed(const FuzzTarget *target);
