/* inline.h: a result's comments on the lines of a pull request. */
#pragma once

#include "github/posting.h"

/* Makes our comments on the pull request those of the result, and sets the flag in is_inline of
 * each that is then on its line. When GitHub refuses them it fails and sets review_was_refused;
 * another call then leaves them to the summary. */
bool inline_publish(Posting *posting, const cJSON *pull, bool *is_inline, GError **error);

/* Whether a file's patch shows that line of its new version. */
bool inline_patch_has_line(const char *patch, double line);
