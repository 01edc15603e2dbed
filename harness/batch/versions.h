/* versions.h: work that is changed after the deadline does not cost the grade that it had earned on
 * time. The on-time version becomes an attempt of its own, whose origin has version_of. */
#pragma once

#include "batch/lateness.h"

/* Whether the course's rules let an earlier version of this work count. */
bool versions_compete(const DatedWork *work);

/* Makes the origin that of a version of the attempt with this id. */
void versions_rename(Origin *origin, const char *id);

/* Whether the student has an attempt that is a version of this work. */
bool versions_exist(const DatedWork *work);

/* Records when a run first saw this work, which is proof that it was there by then. */
void versions_note_seen(const DatedWork *work);

/* Leaves among the student's attempts just the versions that compete under today's deadline,
 * bringing back from removed/ those that earlier runs graded. Returns whether that changed them. */
bool versions_choose(Batch *batch, const FolderTask *task, Student *student);
