/* warp.h: runs one warp. Its lanes go in step; where they part, those earliest in the code go
 * first.
 */
#pragma once

#include "vgpu/machine.h"

/* Runs until each lane has ended, waits for the rest of the group, or has let others go first.
 * Returns whether any did the last. */
bool warp_run(Machine *machine, Warp *warp);

/* Lets the lanes that wait at an instruction go on, and returns them. */
LaneMask warp_release(Warp *warp, guint pc);

/* Where a lane waits; negative when it has ended. */
int warp_find_lane(const Warp *warp, guint lane);
