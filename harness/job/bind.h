/* bind.h: fits a plan to the kernels that a compiler reported. */
#pragma once

#include "base/codec.h"
#include "job/plan.h"

typedef enum {
    PARAMETER_PRIVATE,
    PARAMETER_GLOBAL,
    PARAMETER_CONSTANT,
    PARAMETER_LOCAL,
} ParameterSpace;

typedef struct {
    Name name, type;
    ParameterSpace space;
    int bytes; /* Of a scalar, with typedefs resolved. */
    bool is_const, is_real;
    bool is_compound; /* A vector or a struct. */
} KernelParameter;

typedef struct {
    Name name;
    int unit;
    double group[3]; /* Zeros unless the kernel requires one. */
    LIST(KernelParameter) parameters;
} Signature;

typedef LIST(Signature) Signatures;

typedef enum {
    MISFIT_NAME,
    MISFIT_COUNT,
    MISFIT_KIND,
    MISFIT_ORDER,
} MisfitReason;

typedef struct {
    MisfitReason reason;
    Name kernel, parameter;
    char wanted[1024]; /* The signature that the launch has in mind. */
} Misfit;

typedef struct {
    Name name;
    char value[512];
} NamePair;

typedef LIST(NamePair) NamePairs;

typedef struct {
    Misfit *signature;         /* Why the plan does not fit. */
    Misfit *mistyped;          /* A pointer to another type than the buffer's. */
    Misfit *large_constant;    /* A __constant array that a GPU has no room for. */
    NamePairs matched;         /* Parameter and argument, where another may have been meant. */
    NamePairs writable_inputs; /* Each kernel, and a list of its inputs that are not const. */
    NamePairs buffer_names;    /* Each buffer of the task, and what the first launch calls it. */
    bool fills;                /* The plan has a fill or a copy, which may set an output. */
} BindNotes;

/* The first reads and writes {"kernels": [...]}. */
extern const Codec signatures_codec, signature_codec, bind_notes_codec, name_pair_codec;

/* The first of that name, or NULL. */
const Signature *bind_find_kernel(const Signatures *kernels, const char *name);
NamePair *bind_find_pair(const NamePairs *pairs, const char *name);

/* Gives each launch the kernel's argument order, scalar sizes and required group, and rounds its
 * global size up to whole groups. With by_role, arguments are matched by kind, const and name, and
 * otherwise by position. notes may be NULL. */
bool bind_plan(clg_plan *plan, const clg_task *task, const Signatures *kernels, bool by_role,
               BindNotes *notes);
