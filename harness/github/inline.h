/* inline.h: a result's comments on the lines of a pull request. */
#pragma once

#include "github/posting.h"

/* Makes our comments on the pull request those of the result, and sets the flag in is_inline of
 * each that is then on its line. One more flag follows those, for the fix as a suggestion. When
 * GitHub refuses them it fails and sets review_was_refused; another call then leaves them to the
 * summary. */
bool inline_publish(Posting *posting, const cJSON *pull, bool *is_inline, GError **error);

/* Whether one hunk of a file's patch shows all those lines of its new version. */
bool inline_patch_has_lines(const char *patch, double first_line, double last_line);
