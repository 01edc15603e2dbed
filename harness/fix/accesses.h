/* accesses.h: edits to how a kernel declares and uses its memory. Lines are the file's own. */
#pragma once

#include "fix/editor.h"
#include "vgpu/finding.h"

/* For a variable or a tile's element that is read before it is set. */
void accesses_propose_zero(Editor *editor, const Finding *finding);

/* For a constant that is stored into an input, or into an output that other groups add to. */
void accesses_propose_no_store(Editor *editor, const Finding *finding);

/* For a "+=" that several work-items make to one element. */
void accesses_propose_atomic(Editor *editor, const Finding *finding);

/* For a vector that is read or written through a cast. */
void accesses_propose_unaligned(Editor *editor, const Finding *finding);

/* For a bank conflict on that line. */
void accesses_propose_padding(Editor *editor, int line);
