/* plan.h: making plans, and refusing those that pass a limit. */
#pragma once

#include <glib.h>

#include "job/clgrade_plan.h"
#include "job/refusal.h"
#include "task/reference.h"

enum {
    /* Scratch may be this many times the task's buffers, plus PLAN_FREE_SCRATCH_BYTES. */
    PLAN_SCRATCH_FACTOR = 8,
    PLAN_FREE_SCRATCH_BYTES = 64 << 20,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(clg_plan, g_free)

/* A plan with the task's buffers and no steps, for a launch function to fill. */
clg_plan *plan_blank(const Reference *reference, const Problem *problem);

/* A copy with room for the most steps. */
clg_plan *plan_with_room(const clg_plan *plan);

/* The task's own plan. One that is refused is the task's fault: ERROR_USAGE. */
clg_plan *plan_default(const Reference *reference, const Problem *problem, const clg_device *device,
                       GError **error);

GBytes *plan_to_bytes(const clg_plan *plan);
void plan_add_to_key(const clg_plan *plan, GChecksum *key);

/* Reads untrusted bytes that should extend blank. Any fault is a PLAN_REFUSAL. */
clg_plan *plan_from_bytes(GBytes *bytes, const clg_plan *blank, GError **error);

/* The same for a plan that we made from a recording. It alone may have conversions, which would
 * otherwise do a kernel's work. */
clg_plan *plan_from_recording(GBytes *bytes, const clg_plan *blank, GError **error);

guint64 plan_total_bytes(const clg_plan *plan);
int plan_launch_count(const clg_plan *plan);
