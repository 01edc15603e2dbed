#include "batch/attempt.h"

#include <math.h>

const Codec origin_codec =
    CODEC(Origin, FIELD(Origin, id), FIELD(Origin, commit), FIELD(Origin, sha256),
          FIELD(Origin, pull_request), FIELD(Origin, branch), FIELD(Origin, title),
          FIELD(Origin, repository), FIELD(Origin, url), FIELD(Origin, head_repository),
          FIELD(Origin, opened_at), FIELD(Origin, pushed_at), FIELD(Origin, seen_at),
          FIELD(Origin, version_of));

Attempt *attempt_new(cJSON *result, GPtrArray *files)
{
    Attempt *attempt = g_new(Attempt, 1);
    *attempt = (Attempt){result, g_ptr_array_ref(files), .origin.id = ""};
    codec_read(&origin_codec, json_get(result, "submission"), &attempt->origin);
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
