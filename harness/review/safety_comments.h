/* safety_comments.h: comments on what the virtual GPU and the guard bands have found. */
#pragma once

#include "review/comment.h"

/* Returns whether the kernel is unsafe. */
bool safety_comments_add(Review *review, Severity severity);
