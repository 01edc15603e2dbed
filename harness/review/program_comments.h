/* program_comments.h: why a whole program was or was not replayed, in words. */
#pragma once

#include "review/comment.h"

/* An error about no one file. detail may be NULL. */
cJSON *program_comments_error(Review *review, Rule rule, const char *message, const char *detail);

cJSON *program_comments_review_reason(Review *review, const HostEvidence *host);
void program_comments_stop(Review *review, const HostEvidence *host);
void program_comments_replayed(Review *review, guint passes, const char *shape, int sampled);
