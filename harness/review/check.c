#include "review/check.h"

double check_set_points(cJSON *check, CheckStatus status, double score, double max_score)
{
    static const char *const statuses[] = {
        [CHECK_SKIPPED] = "skipped", [CHECK_FAILED] = "failed", [CHECK_PASSED] = "passed"};
    json_set_string(check, "status", statuses[status]);
    json_set_number(check, "score", score);
    json_set_number(check, "max_score", max_score);
    return score;
}
