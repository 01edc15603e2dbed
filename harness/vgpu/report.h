/* report.h: turns what the virtual GPU sees into findings, one for each cause. */
#pragma once

#include "vgpu/machine.h"

/* One work-item's use of memory. */
typedef struct {
    Machine *machine;
    Warp *warp;
    const Instruction *instruction;
    const Object *object;
    guint item; /* In its group. */
    gint64 offset;
    bool writes;
} Use;

/* For out of bounds, misaligned, or an input written. */
void report_use(const Use *use, FindingKind kind);

/* A race, or a copy that is not awaited. */
void report_conflict(const Use *use, Access other, bool other_writes);

/* Keeps the atomic that most work-items compete for, in case the output depends on their order. */
void report_contention(const Use *use, Access other);

/* other_pc is where the absent work-item waits instead; negative when it has ended. */
void report_barrier(Machine *machine, const Group *group, guint pc, guint item, guint absent_item,
                    int other_pc);

void report_outside_mask(Machine *machine, const Warp *warp, guint pc, guint lane);

void report_unawaited_copy(Machine *machine, const Group *group, guint pc);

/* Notes where an unset value comes from, and returns its origin. The object may be NULL. */
guint16 report_origin(const Use *use);

/* When those lanes of a register are about to serve as an address or to decide a branch. */
void report_unset_use(Machine *machine, const Warp *warp, const Instruction *instruction,
                      Register place, LaneMask lanes, FindingDetail detail);

void report_unset_output(Machine *machine, guint16 origin, const char *buffer, guint64 index);
