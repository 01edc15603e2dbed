/* build_comments.h: what the compilers said, and whether the kernels take what the task passes. */
#pragma once

#include "review/comment.h"
#include "review/digest.h"

/* Errors and warnings at their physical lines. Returns whether everything compiled. */
bool build_comments_add(Review *review);

void build_comments_signature(Review *review, const Misfit *misfit);

/* Advice on `const` and `__constant`, for kernels that are right. */
void build_comments_qualifiers(Review *review);

/* A comment with no line yet. */
cJSON *build_comments_diagnostic(Review *review, const Diagnostic *diagnostic);
