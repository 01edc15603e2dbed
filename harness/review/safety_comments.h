/* safety_comments.h: undefined behaviour, seen by the simulator or in the guard bands. */
#pragma once

#include "review/comment.h"

/* Returns whether there was any. */
bool safety_comments_add(Review *review, const char *severity);

/* For a kernel that passed: says which of the checks could not run in full. */
void safety_comments_gaps(Review *review);
