/* guards.h: edits that keep an index within its array. Lines are the file's own. */
#pragma once

#include "fix/editor.h"
#include "vgpu/finding.h"

/* For an access outside an array, or a race that comes from one past the end of a row. */
void guards_propose(Editor *editor, const Finding *finding);

/* For a wrong output, where a guard stops one short of the size. */
void guards_propose_wider(Editor *editor);

/* For work-items that return before a barrier or a shuffle: lets them stay, but keeps them from the
 * arrays. */
void guards_propose_instead_of_return(Editor *editor, Function kernel);
