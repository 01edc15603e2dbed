#include "batch/attempt.h"

#include <math.h>

const JsonMember ORIGIN_MEMBERS[] = {
    JSON_MEMBER(Origin, id),
    JSON_MEMBER(Origin, commit),
    JSON_MEMBER(Origin, sha256),
    JSON_MEMBER(Origin, pull_request),
    JSON_MEMBER(Origin, branch),
    JSON_MEMBER(Origin, title),
    JSON_MEMBER(Origin, repository),
    JSON_MEMBER(Origin, url),
    JSON_MEMBER(Origin, head_repository),
    JSON_MEMBER(Origin, opened_at),
    JSON_MEMBER(Origin, pushed_at),
    JSON_MEMBER(Origin, seen_at),
    JSON_MEMBER(Origin, version_of),
    {0},
};

Attempt *attempt_new(cJSON *result, GPtrArray *files)
{
    Attempt *attempt = g_new(Attempt, 1);
    *attempt = (Attempt){result, g_ptr_array_ref(files), .origin.id = ""};
    json_read_struct(json_get(result, "submission"), ORIGIN_MEMBERS, &attempt->origin);
    return attempt;
}

Attempt *attempt_copy(const Attempt *attempt)
{
    Attempt *copy = attempt_new(cJSON_Duplicate(attempt->result, true), attempt->files);
    copy->origin = attempt->origin;
    return copy;
}

double attempt_earned(const Attempt *attempt)
{
    return json_number(attempt->result, "earned", NAN);
}

bool attempt_is_empty(const Attempt *attempt)
{
    return json_string_is(attempt->result, "verdict", "not_submitted");
}

void attempt_free(void *data)
{
    Attempt *attempt = data;
    cJSON_Delete(attempt->result);
    g_ptr_array_unref(attempt->files);
    g_free(attempt);
}
