/* digest_view.h: a build log's digest, for a person and for a program. */
#pragma once

#include "base/json.h"
#include "review/digest.h"

/* A few kilobytes at most, the first error first. Not yet escaped for a terminal. */
char *digest_view_text(const Digest *digest);

cJSON *digest_view_json(const Digest *digest);
