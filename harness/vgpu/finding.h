/* finding.h: a fault that the virtual GPU saw a kernel make. Lines are those of a unit's text. */
#pragma once

#include "base/codec.h"

enum {
    FINDING_TEXT = 160,
};

/* Each can bring about those after it. */
typedef enum {
    FINDING_BARRIER, /* Part of a group misses it. */
    FINDING_OUT_OF_BOUNDS,
    FINDING_MISALIGNED,
    FINDING_INPUT_WRITTEN,
    FINDING_NOT_AWAITED, /* An asynchronous copy. */
    FINDING_RACE,
    FINDING_UNSET,
    FINDING_ORDER, /* The output depends on who comes first to an atomic. */
    FINDING_KINDS,
} FindingKind;

typedef enum {
    DETAIL_NONE,
    DETAIL_SUB_GROUP,      /* A barrier's scope. */
    DETAIL_SEVERAL_ITEMS,  /* Go out of bounds on that line. */
    DETAIL_BETWEEN_GROUPS, /* A race. */
    DETAIL_UNFENCED,       /* A race between groups that signal each other with atomics. */
    DETAIL_SIGNALLED,      /* A race within a group, with an atomic's signal between the sides. */
    DETAIL_WRONG_FENCE,    /* A race across the barrier on via_line. */
    DETAIL_REACHES_OUTPUT, /* An unset value, on other_line. */
    DETAIL_REACHES_ADDRESS,
    DETAIL_REACHES_BRANCH,
    DETAIL_OUTSIDE_MASK, /* A thread calls with a mask that leaves it out. */
    FINDING_DETAILS,
} FindingDetail;

typedef struct {
    int kind, detail;
    char kernel[FINDING_TEXT], shape[FINDING_TEXT];
    int line, other_line; /* other_line is zero when there is none. */
    int via_line;         /* The barrier with the wrong fence, or the call of a barrier's helper. */
    char item[FINDING_TEXT], other_item[FINDING_TEXT]; /* Global ids: "7" or "(7, 2)". */
    int writes, other_writes;
    char array[FINDING_TEXT];   /* Empty when no memory is involved. */
    char element[FINDING_TEXT]; /* "tile[3][16]", or a variable's name. */
    char extent[FINDING_TEXT];  /* "tile[16][16]" */
    char output[FINDING_TEXT];  /* The element that an unset value reaches. */
    double index, length;       /* In elements, counted through all dimensions. */
    int is_local, is_buffer;
    int is_lone;   /* A number, vector or struct that is not in an array. */
    int alignment; /* That a misaligned access needs, in bytes. */
} Finding;

typedef LIST(Finding) Findings;

extern const Codec finding_codec;
