/* wording.h: the text of what is posted, within GitHub's size limits. The caller frees it. */
#pragma once

#include "base/json.h"

/* The score and checks, then each comment with a link to its line. is_inline, which may be NULL,
 * has one flag for each comment, and one for the fix: those comments are only counted. */
char *wording_summary(const cJSON *result, const char *repository, const bool *is_inline);

char *wording_comment(const cJSON *comment);

/* A fix that one click commits. NULL if there is none, or GitHub would commit other bytes. */
char *wording_suggestion(const cJSON *fix);
