/* secret_run.h: for a program whose launches depend on partial results that it reads, such as a
 * count of keys. It is run again with secret inputs in place of its own, and what it then launches
 * is replayed on those inputs. */
#pragma once

#include "record/host_project.h"
#include "record/passes.h"

/* Gives the pass one more plan, which holds for that seed alone, unless the two runs differ by
 * enough to carry an answer that the host has computed. If they do not differ at all, the pass no
 * longer counts as depending on a partial result. */
void secret_run_add_plan(const HostSetup *setup, HostProject *project, Pass *pass, guint64 seed);
