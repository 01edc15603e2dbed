/* binding.h: how a program's transfers stand for a task's inputs and outputs. */
#pragma once

#include "record/commands.h"

enum {
    BINDING_MAX_LINKS = 32,
};

/* Part of one of the task's buffers, and where the program keeps it. */
typedef struct {
    const Step *transfer; /* An upload or a fill for an input, and a read for an output. */
    guint buffer;         /* The task's. */
    guint64 task_offset;
    guint64 offset, bytes; /* In the program's buffer. */
    guint64 mode;          /* See job/conversion.h. */
} Link;

/* What the program itself read, held against the reference for its own inputs. */
typedef enum {
    OWN_OUTPUT_WRONG,
    OWN_OUTPUT_UNKNOWN, /* The data was too large to record. */
    OWN_OUTPUT_RIGHT,
} OwnOutput;

typedef struct {
    clg_shape shape;
    Link links[BINDING_MAX_LINKS];
    guint link_count;
    OwnOutput own;
    const RecordedCall *answer_upload; /* The host has sent the expected output itself. */
    bool input_is_answer; /* Then a right output shows nothing about the work before it. */
    bool is_inexact;      /* A read is longer or shorter than its output. */
    int doubts;           /* The fewer, the likelier. */
} Binding;

typedef LIST(Binding) Bindings;

/* Launches, and the reads that follow them. */
typedef struct {
    const Commands *commands;
    guint start, end;
    Command reads[BINDING_MAX_LINKS / 2];
    guint read_count;
    bool allows_short_read;
} Stretch;

/* Gives the ways, the likeliest first, in which the reads could be the task's outputs. */
typedef Bindings BindingFinder(void *finder, const Stretch *stretch);

/* Sorts them, and drops the least likely. */
Bindings binding_keep_likeliest(Bindings all);

/* The link that a host write fills: its own, or that of the input which it repeats. NULL if none.
 */
const Link *binding_link_for(const Binding *binding, const Step *write);

/* Whether a read only gets back what the host sent to that buffer. */
bool binding_reads_back(const Command *read, const GPtrArray *host_writes);
