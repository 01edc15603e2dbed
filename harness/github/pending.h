/* pending.h: which of a course's pull requests are waiting for a review. */
#pragma once

#include "course/course.h"

/* The numbers (int), oldest first, of the open pull requests for the course's tasks. Unless all is
 * set, those whose head commit already has our reviews are left out; a grader_error is no review.
 * It takes a request for each hundred pull requests and comments, not one for each. */
GArray *pending_pull_requests(const char *repository, const Course *course, bool all,
                              GError **error);
