/* safety_comments.h: undefined behaviour, seen by the simulator or in the guard bands. */
#pragma once

#include "review/comment.h"

/* Returns whether there was any. */
bool safety_comments_add(Review *review, const char *severity);
