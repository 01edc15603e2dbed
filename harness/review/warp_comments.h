/* warp_comments.h: a GPU's view of a right kernel. */
#pragma once

#include "review/comment.h"

/* Adds advice, and an error for each bound of the rubric that is missed. Returns whether any is. */
bool warp_comments_add(Review *review);
