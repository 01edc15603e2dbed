/* barriers.h: edits that order work-items' accesses. Lines are the file's own. */
#pragma once

#include "fix/editor.h"
#include "vgpu/finding.h"

/* For a race within a group: a barrier that is missing, or has the wrong fence. */
void barriers_propose_for_race(Editor *editor, const Finding *finding);

/* For a barrier that part of a group misses, because it stands under a condition. */
void barriers_propose_outside_if(Editor *editor, const Finding *finding);

/* For an asynchronous copy that is used, or left, before it has ended. */
void barriers_propose_wait(Editor *editor, const Finding *finding);
