/* tally.h: costs summed by kernel and by place in its source, as JSON (see judge/warps.h). */
#pragma once

#include "task/warp_rubric.h"
#include "worker/warps/warp.h"

typedef struct Site Site;

void tally_select_kernel(const char *name);

/* An instruction of the selected kernel, by its line and its position in its function: a macro puts
 * many in one column. It lasts until the report is taken. */
Site *tally_site(WarpRule rule, WarpAction action, unsigned line, uint32_t position,
                 bool may_repeat);

void tally_request(Site *site, const WarpRequest *request, WarpCost cost);

/* Lanes leave a loop at this site. That is no fault of indexing, so it is not called regular. */
void tally_mark_loop(Site *site);

/* Instructions issued by warps, and how many full warps would have issued for the same work. */
void tally_instructions(uint64_t issued, uint64_t needed);

/* All that was counted since the last call. The worker finds this function by name. */
cJSON *tally_take_report(void);
