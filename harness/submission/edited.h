/* edited.h: a submission as it would be after an edit. */
#pragma once

#include "submission/submission.h"

/* A copy of a ready submission, with other bytes in one of its files. The edit must not include a
 * file that the submission lacks. NULL when it takes a unit past a limit. */
Submission *submission_edited(const Submission *submission, const char *path, GBytes *bytes);
