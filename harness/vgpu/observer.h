/* observer.h: lets the estimate or a probe watch a run. For the estimate nothing is checked, and
 * each buffer's data repeats after Memory.period bytes, so that no large one needs to exist. */
#pragma once

#include "vgpu/report.h"

struct Observer {
    /* Before the access happens. */
    void (*access)(const Use *use, const Lanes *offsets, LaneMask lanes, guint bytes);
    /* After the instructions from first to last, of which the last has yet to take effect. This
     * and the next may be NULL. */
    void (*block)(Machine *machine, Warp *warp, const Instruction *first, const Instruction *last,
                  LaneMask lanes);
    /* Before the edge's moves. */
    void (*edge)(Machine *machine, Warp *warp, guint32 edge, LaneMask lanes);
};
