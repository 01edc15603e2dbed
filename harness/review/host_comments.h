/* host_comments.h: the advice on a host program, in words. */
#pragma once

#include "review/comment.h"

/* Comments on each of the evidence's findings, and returns the points that they cost. */
double host_comments_add(Review *review);

/* Points a comment at the path and line of a finding or doubt, if they are the student's. */
void host_comments_place(const Review *review, cJSON *comment, const cJSON *finding);
