/* access.h: runs the instructions that use memory, checking each access before it happens. One that
 * is out of bounds writes nothing and reads zero. */
#pragma once

#include "vgpu/private.h"

typedef struct {
    Machine *machine;
    Warp *warp;
    const Instruction *instruction;
    const Lanes *pointers;
    LaneMask lanes;
    guint size, count, alignment;
    bool is_async; /* The lanes are then elements of one copy. */
} Request;

/* These take one Cargo for each of the request's components. */
void access_read(const Request *request, Cargo *values);
void access_write(const Request *request, const Cargo *values);

/* For DO_LOAD, DO_STORE, DO_ATOMIC, DO_COPY, DO_FILL and DO_FORGET. */
void access_run(Machine *machine, Warp *warp, const Instruction *instruction, LaneMask lanes);

/* The text at a pointer to constant memory, or NULL. */
const char *access_string(const Machine *machine, guint64 pointer);
