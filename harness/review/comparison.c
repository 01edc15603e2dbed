#include "review/comparison.h"

#include "review/listing_diff.h"
#include "review/review.h"

static const Codec codec =
    CODEC(Speedup, FIELD(Speedup, shape), FIELD(Speedup, laps), FIELD(Speedup, old_seconds),
          FIELD(Speedup, new_seconds), FIELD(Speedup, speedup), FIELD(Speedup, low),
          FIELD(Speedup, high), FIELD(Speedup, resolution));

static cJSON *describe_speedup(const Speedup *speedup)
{
    const double margin = 1 + speedup->resolution;
    cJSON *json = codec_write(&codec, speedup);
    json_set_string(json, "outcome",
                    speedup->low > margin        ? "faster"
                    : speedup->high < 1 / margin ? "slower"
                                                 : "no_measurable_difference");
    return json;
}

cJSON *comparison_result(const Task *task, Submission *const versions[2],
                         const VersionComparison *comparison)
{
    cJSON *result = cJSON_CreateObject();
    const bool is_compared = comparison->is_compared;
    json_set_string(result, "task", task->name);
    const GPtrArray *units = versions[1]->units;
    json_set_string(result, "language",
                    units->len && job_language(units->pdata[0]) == PROGRAM_CUDA ? "cuda"
                                                                                : "opencl");
    json_set(result, "same_code", is_compared ? cJSON_CreateBool(comparison->same_code) : NULL);
    json_set(result, "same_launch", is_compared ? cJSON_CreateBool(comparison->same_launch) : NULL);
    const char *before = comparison->listings[0], *after = comparison->listings[1];
    g_autofree char *difference =
        before && after && !comparison->same_code ? listing_diff(before, after) : NULL;
    json_set_string(result, "code_format", difference ? comparison->format : NULL);
    json_set_string(result, "code_diff", difference);
    json_set(result, "timing",
             comparison->speedup.laps ? describe_speedup(&comparison->speedup) : NULL);
    json_set_string(result, "fault", comparison->fault);
    json_set(result, "old", review_result(task, versions[0], comparison->evidence[0]));
    json_set(result, "new", review_result(task, versions[1], comparison->evidence[1]));
    return result;
}
