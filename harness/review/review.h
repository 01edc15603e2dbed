/* review.h: evidence and a rubric become a result (docs/result.md). Nothing here runs anything. */
#pragma once

#include "grade/evidence.h"
#include "task/task.h"

/* The result, in the current language, without its "review": see markdown_attach_review. */
cJSON *review_result(const Task *task, const Submission *submission, const Evidence *evidence);

/* The task, verdict, summary, language and comments for `clgrade run`, which gives no score. */
cJSON *review_one_case(const Task *task, const Submission *submission, const Evidence *evidence,
                       const char *shape);

/* The result for a submission that no grader could examine. */
cJSON *review_failure(const Task *task, const Submission *submission, const GError *cause);

/* The result's "environment". */
cJSON *review_environment(const Environment *environment);

/* Words the result's summary for its verdict and score. Call it again after changing either. */
void review_summarise(cJSON *result);
