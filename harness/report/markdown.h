/* markdown.h: a result as a pull request review. The caller frees the text. */
#pragma once

#include "base/json.h"

/* The score, checks and figures, without the comments. */
char *markdown_summary(const cJSON *result);

/* One comment's message and detail, without its place. */
char *markdown_comment(const cJSON *comment);

/* Sets "review" to the summary and all comments. Call it again after changing a score. */
void markdown_attach_review(cJSON *result);

/* A comment's fix, as a diff with the score that it earns. */
char *markdown_fix(const cJSON *fix);
