/* tally.h: what warps' accesses and branches cost, summed by kernel and by instruction. */
#pragma once

#include "vgpu/report.h"

Tally *tally_new(void);

/* How many groups each of the following stands for. */
void tally_set_weight(Tally *tally, double weight);

void tally_access(const Use *use, const Lanes *offsets, LaneMask lanes, guint bytes);

/* The instructions from first to last, which those lanes have run. */
void tally_block(Machine *machine, Warp *warp, const Instruction *first, const Instruction *last,
                 LaneMask lanes);

void tally_branch(Machine *machine, Warp *warp, const Instruction *branch, LaneMask first,
                  LaneMask second);

void tally_end_group(Machine *machine, Group *group);

/* A list of KernelCosts: see estimate/virtual_results.h. */
cJSON *tally_to_json(const Tally *tally);
