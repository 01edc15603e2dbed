#include "review/comparison.h"

#include "review/listing_diff.h"
#include "review/review.h"

static const char *name_outcome(const cJSON *timing)
{
    const double margin = 1 + json_number(timing, "resolution", 0);
    if (json_number(timing, "low", 1) > margin)
        return "faster";
    return json_number(timing, "high", 1) < 1 / margin ? "slower" : "no_measurable_difference";
}

cJSON *comparison_result(const Task *task, const Submission *old, const Submission *new,
                         const cJSON *duel)
{
    cJSON *result = cJSON_CreateObject();
    json_set_string(result, "task", task->name);
    json_set_copy(result, "same_code", json_get(duel, "same_code"));
    json_set_copy(result, "same_launch", json_get(duel, "same_launch"));
    const char *before = json_string(json_get(duel, "old"), "listing", NULL);
    const char *after = json_string(json_get(duel, "new"), "listing", NULL);
    g_autofree char *difference =
        before && after && !json_flag(duel, "same_code") ? listing_diff(before, after) : NULL;
    json_set_string(result, "code_format", difference ? json_string(duel, "format", "") : NULL);
    json_set_string(result, "code_diff", difference);
    json_set_copy(result, "timing", json_get(duel, "timing"));
    cJSON *timing = json_get(result, "timing");
    if (timing)
        json_set_string(timing, "outcome", name_outcome(timing));
    json_set_copy(result, "fault", json_get(duel, "fault"));
    json_set(result, "old", review_result(task, old, json_get(duel, "old")));
    json_set(result, "new", review_result(task, new, json_get(duel, "new")));
    return result;
}
