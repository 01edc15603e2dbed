/* run_comments.h: what went wrong on the device. */
#pragma once

#include "review/comment.h"

/* For the evidence's failure. */
void run_comments_failure(Review *review, const Failure *failure);

/* One comment for all the cases that were wrong, of which there must be one. */
void run_comments_wrong_answer(Review *review);
