/* patch.h: an edited file, as the "fix" of a result (docs/result.md). */
#pragma once

#include "base/json.h"
#include "submission/unit.h"

/* One range of lines and its replacement, without a score. NULL when the edit is not small. */
cJSON *patch_new(const SourceFile *file, GBytes *edited);

/* The fix that one of a result's comments has, or NULL. */
cJSON *patch_of_result(const cJSON *result);

/* One sentence with the score that a fix earns, which the caller frees. */
char *patch_promise(const cJSON *patch);
