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

/* A list with {kernel, totals: {RULE: {cost, needed}}, sites} for each kernel. A site is
 *
 *   {rule, action: read|write|atomic|branch, line, may_repeat, row_bytes, padded, requests, cost,
 * needed, regular_requests, regular_waste, example: {cost, needed, size, lanes}}
 *
 * where padded declares an array of rows with one more element in each, may_repeat tells whether
 * one work-item could come there twice, and the last three are about requests that waste by a
 * regular pattern. lanes holds each lane's byte offset, or at a branch the way it went, and -1 when
 * it is idle. */
cJSON *tally_to_json(const Tally *tally);
