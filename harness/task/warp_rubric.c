#include "task/warp_rubric.h"

#include "base/error.h"
#include "base/list.h"

Rule warp_rule(WarpRule rule)
{
    return RULE_UNCOALESCED + rule;
}

static bool read_bound(WarpCheck *check, const cJSON *json, GError **error)
{
    static const char *const keys[] = {[WARP_MAX_RATIO] = "max_ratio",
                                       [WARP_MIN_RATIO] = "min_ratio",
                                       [WARP_MAX_COUNT] = "max_count"};
    int bounds = json_flag(json, "exempt");
    check->bound = WARP_EXEMPT;
    for (WarpBound bound = 0; bound < WARP_EXEMPT; bound++)
        if (json_get(json, keys[bound])) {
            check->bound = bound;
            check->limit = json_number(json, keys[bound], 0);
            bounds++;
        }
    if (bounds != 1)
        return error_set(error, ERROR_USAGE,
                         "give one of \"max_ratio\", \"min_ratio\", \"max_count\" and \"exempt\"");
    if (check->bound == WARP_EXEMPT)
        return !json_get(json, "points") ||
               error_set(error, ERROR_USAGE, "an exemption has no \"points\"");
    check->points = json_number(json, "points", -1);
    if (check->points < 0 || check->points > RUBRIC_MAX_POINTS)
        return error_set(error, ERROR_USAGE, "\"points\" must be from 0 to %d", RUBRIC_MAX_POINTS);
    return check->limit >= 1 ||
           error_set(error, ERROR_USAGE, "\"%s\" must be at least 1", keys[check->bound]);
}

static bool read_check(WarpCheck *check, const cJSON *json, GError **error)
{
    static const JsonField fields[] = {
        {"rule", cJSON_String, true},       {"kernel", cJSON_String, false},
        {"max_ratio", cJSON_Number, false}, {"min_ratio", cJSON_Number, false},
        {"max_count", cJSON_Number, false}, {"exempt", JSON_BOOLEAN, false},
        {"points", cJSON_Number, false},    {0},
    };
    if (!json_check_fields(json, fields, error))
        return false;
    check->kernel = json_string(json, "kernel", NULL);
    for (check->rule = 0; check->rule < WARP_RULES; check->rule++)
        if (json_string_is(json, "rule", rule_name(warp_rule(check->rule))))
            return read_bound(check, json, error);
    return error_set(
        error, ERROR_USAGE,
        "\"rule\" must be uncoalesced, bank-conflict, atomic-contention or divergence");
}

GArray *warp_rubric_read(const cJSON *list, GError **error)
{
    g_autoptr(GArray) checks = g_array_new(false, false, sizeof(WarpCheck));
    JSON_FOREACH (item, list) {
        WarpCheck check = {0};
        if (!read_check(&check, item, error))
            return error_prefix_null(error, "in entry %u of \"warps\": ", checks->len + 1);
        g_array_append_val(checks, check);
    }
    return g_steal_pointer(&checks);
}

double warp_rubric_points(const GArray *checks)
{
    double points = 0;
    FOR_VALUES (const WarpCheck, check, checks)
        points += check->points;
    return points;
}
