/* step.h: results as a step of GitHub Actions shows them. The caller frees the text. */
#pragma once

#include "base/json.h"

/* Workflow commands: a lone result's comments on their lines, and any result without a grade. */
char *step_annotations(const cJSON *results, bool on_lines);

/* Markdown for $GITHUB_STEP_SUMMARY: a lone result's review, or a table of several. */
char *step_summary(const cJSON *results);

/* Lines for $GITHUB_OUTPUT. score, max-score and verdict are empty unless there is one result, and
 * score also when it was not graded. */
char *step_outputs(const cJSON *results);
