/* passes.h: splits a program's commands into passes. A pass is one computation: the launches that
 * lead to a read of the answer. Programs that try several kernels or sizes have several. */
#pragma once

#include "record/pass_plan.h"

typedef struct {
    /* The likeliest first. Inputs of one size could be exchanged, and repeated launches could be
     * laps or the algorithm. */
    LIST(PassPlan) plans;
    GPtrArray *kernels;         /* Their names, in the order of their first launches. */
    const RecordedCall *launch; /* The first. */
    const RecordedCall *read;   /* Of the answer; NULL if there is none. */
    Binding binding;            /* The likeliest. */
    /* These may be NULL. */
    const RecordedCall
        *partial_read; /* The launches may follow from results that the host reads. */
    const RecordedCall *answer_upload;
    OwnOutput own;
    bool is_overwritten;  /* Another pass writes over its result before that is read. */
    guint64 unread_bytes; /* Of the answer, when the program's read is too short. */
} Pass;

typedef struct {
    LIST(Pass) list; /* Without repeats. */
    Obstacle obstacle;
} Passes;

/* The commands must outlive the result. */
Passes passes_find(const Commands *commands, const Reference *reference, BindingFinder *find,
                   void *finder);

/* Gives each group of reads that follows a launch in turn, with all the commands since the last.
 * The stretch starts as zeros and its commands. */
bool passes_next_stretch(Stretch *stretch);

/* The names of the kernels that are launched from start to end. */
GPtrArray *passes_kernel_names(const Commands *commands, guint start, guint end);

void passes_clear(Passes *passes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Passes, passes_clear)
