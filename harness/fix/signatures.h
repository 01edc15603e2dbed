/* signatures.h: edits that make a kernel fit its launch. */
#pragma once

#include "fix/editor.h"
#include "grade/evidence.h"

/* For a kernel with the wrong name or types, no mark of a kernel, or its last parameters missing.
 */
void signatures_propose_fit(Editor *editor, const Misfit *misfit, const Signatures *kernels);

/* For two parameters, or two dimensions, that are the wrong way round. */
void signatures_propose_exchange(Editor *editor, const WrongCause *cause);

/* Takes the kernels' names, each with a list of its inputs that are not const. */
void signatures_propose_const(Editor *editor, const NamePairs *inputs);
