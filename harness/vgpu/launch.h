/* launch.h: runs one launch of a kernel: all of its groups, or a sample of them. */
#pragma once

#include "vgpu/storage.h"

/* Fills machine->launch. A launch that no GPU accepts ends the run, and gives false. */
bool launch_begin(Machine *machine, Storage *storage, const Kernel *kernel, const clg_step *step,
                  Reach *reach);

/* With the launch's arguments, ready to be started. */
Group *launch_new_group(const Machine *machine);

void launch_run_all(Machine *machine);

/* The first, middle and last groups, and those at the corners. Each gets that much work and is then
 * cut short. Their costs are counted as those of that many whole launches. */
void launch_run_sample(Machine *machine, double launches, guint64 work_each);

void launch_end(Machine *machine);
