/* publish.h: brings a pull request or a commit up to date with a result. */
#pragma once

#include "github/posting.h"

typedef enum {
    PUBLISH_POSTED,
    PUBLISH_UNCHANGED, /* GitHub already has this result. */
    PUBLISH_OUTDATED,  /* The pull request has moved on to another commit. */
    PUBLISH_SKIPPED,   /* There is nowhere to post it, or it would replace a grade by none. */
    PUBLISH_FAILED,
} PublishOutcome;

/* Sets error when it fails. Every step looks before it writes, and the summary comes last, so an
 * interrupted posting is completed by the next, and a complete one costs a single request. */
PublishOutcome publish_result(Posting *posting, GError **error);
