/* group.h: runs one work-group of the current launch. */
#pragma once

#include "job/argument.h"
#include "vgpu/machine.h"

/* Can serve for one group after another. arguments has a value for each parameter. */
Group *group_new(const Machine *machine, const ArgumentBytes *arguments);

/* What one takes of this process's memory, at most. */
size_t group_bytes(const Launch *launch);

void group_start(Machine *machine, Group *group, guint64 index);

/* Returns false if it has let others go first, and must be run again. */
bool group_run(Machine *machine, Group *group);

void group_free(const Launch *launch, Group *group);
