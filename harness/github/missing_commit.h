/* missing_commit.h: finds the commit for a result that has none, because a file or folder was
 * graded. */
#pragma once

#include "github/posting.h"

/* Gives the result the pull request's latest commit, and the kernel's path there. Sets *differs
 * when GitHub shows that the kernel there is not the one that was graded. */
bool missing_commit_find(Posting *posting, cJSON *result, bool *differs, GError **error);
