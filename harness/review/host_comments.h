/* host_comments.h: the advice on a host program, in words. */
#pragma once

#include "review/comment.h"

/* Comments on each of the evidence's findings, and returns the points that they cost. */
double host_comments_add(Review *review);

/* Points a comment at a place, if it is the student's. */
void host_comments_place(const Review *review, cJSON *comment, const HostPlace *place);
