/* versions.h: work that is changed after the deadline does not cost the grade that it had earned on
 * time. The on-time version becomes an attempt of its own, whose "submission" has "version_of". */
#pragma once

#include "batch/lateness.h"
#include "batch/steps.h"

/* Whether the course's rules let an earlier version of this work count. */
bool versions_compete(const DatedWork *work);

/* The id of a version with these facts. Free it. */
char *versions_id(const char *id, const cJSON *facts);

/* Whether the student has an attempt that is a version of the one with this id. */
bool versions_exist(const cJSON *student, const char *task, const char *id);

/* Records when a run first saw this work, which is proof that it was there by then. */
void versions_note_seen(Batch *batch, const CourseTask *task, const char *id, const cJSON *facts);

/* Leaves among the student's attempts just the versions that compete under today's deadline,
 * bringing back from removed/ those that earlier runs graded. */
void versions_choose(Batch *batch, const CourseTask *task, cJSON *student);
