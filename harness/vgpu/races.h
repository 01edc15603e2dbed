/* races.h: finds accesses to the same memory that nothing orders. Barriers order a group's accesses
 * to the memory that their fence names. Between groups, what precedes a fence and then an atomic
 * write is ordered before all that a group does once it has read that write. A lock in local memory
 * works in the same way. */
#pragma once

#include "vgpu/report.h"

/* Each checks one cell against its records, and adds the access to them. A write that changes
 * nothing does not race with other writes. */
void races_read(const Use *use, Memory *memory, guint64 cell);
void races_write(const Use *use, Memory *memory, guint64 cell, bool changes);

/* Reads that are settled since this tick need no check. */
static inline guint32 races_horizon(const Group *group, bool is_local)
{
    return MAX(group->barrier_tick[is_local], group->resumed_tick);
}

void races_fence(Machine *machine, Group *group, guint flags);

/* Before a group's atomic or volatile write to global memory. */
void races_release(Machine *machine, Group *group);
