/* lateness.h: when work was handed in, by the server's clock alone. Commit dates are never read.
 * Times are Unix times, and zero is none. */
#pragma once

#include "batch/state.h"

/* One student's work on a task of the course, from this run or an earlier one. */
typedef struct {
    Batch *batch;
    const FolderTask *task;
    const Student *student;
    Origin *origin;
} DatedWork;

typedef enum {
    LATENESS_UNKNOWN,
    LATENESS_ON_TIME,
    LATENESS_LATE,
} Lateness;

/* The student's own deadline. */
gint64 lateness_deadline(const DatedWork *work);

Lateness lateness_of(const DatedWork *work);

/* Whether the course lets this student see a fix by now. */
bool lateness_allows_fixes(const DatedWork *work);

/* The result's "late" (docs/result.md), or NULL when the task has no deadline. */
cJSON *lateness_to_json(const DatedWork *work);

/* Sets the origin's pushed_at if lateness depends on it, asking GitHub at most once. */
bool lateness_find_push(const DatedWork *work, GError **error);

/* Sets it to the earliest time that the commit's checks and workflow runs prove. */
bool lateness_ask_checks(const DatedWork *work, GError **error);

/* The recorded pushes to the repository that the work came from, newest first. There are none when
 * it is gone or closed to the token. */
cJSON *lateness_list_pushes(const DatedWork *work, GError **error);
