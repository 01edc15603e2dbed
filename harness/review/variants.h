/* variants.h: which pass of a whole program answers for which of the rubric's required kernels.
 * Passes that launch the same kernels are one variant, run with other options or sizes. */
#pragma once

#include "review/verdict.h"

/* One pass. Its review has the pass's own sources, and the checks on counts that fall to it. */
typedef struct PassReview {
    Task task;
    Submission *kernels;
    Review review;
    Outcome outcome;
    const struct PassReview *variant; /* The first pass with the same kernels. */
    const RequiredKernel *required;   /* Set in that first pass; may be NULL. */
} PassReview;

typedef LIST(PassReview) PassReviews;

/* Sets each pass's variant and required kernel. Returns a required kernel that is never launched
 * although it is still in the source, while another might be meant in its place; or NULL. */
const RequiredKernel *variants_assign(PassReviews *passes, const Review *whole);

/* After variants_assign: a name that is launched from several files, with several sets of -D
 * options or in several sequences, and so may stand for a required kernel that was not found; or
 * NULL. */
const char *variants_shared_name(const PassReviews *passes, const Review *whole);

/* What the pass's plan calls the kernel of that name; NULL if it does not launch it. */
const char *variants_planned_name(const PassReview *pass, const char *kernel);
