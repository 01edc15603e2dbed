/* stand_ins.h: data for a launch whose real buffers would take too long to make. Each buffer
 * repeats what it held in a smaller problem, before the corresponding launch. */
#pragma once

#include "vgpu/launch.h"

typedef struct StandIns StandIns;

/* Borrows the smaller problem's inputs, by buffer, which serve for the same of the large one. */
StandIns *stand_ins_new(GBytes *const inputs[CLG_MAX_BUFFERS]);

/* Keeps what a launch of the smaller problem is about to get. */
void stand_ins_keep_arguments(StandIns *stand_ins, const Storage *storage, const clg_step *step);

/* For a launch of the large problem. Buffers with nothing to stand in for them hold zeros. */
void stand_ins_load(const StandIns *stand_ins, Storage *storage, const clg_step *step);

void stand_ins_free(StandIns *stand_ins);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StandIns, stand_ins_free)
