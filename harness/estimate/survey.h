/* survey.h: counts what a whole launch costs from a sample of its groups. Where groups differ, as
 * at a guard or in a picture of varying depth, more of them are taken. */
#pragma once

#include "estimate/counts.h"
#include "vgpu/machine.h"

/* For the launch that the machine has begun, spending about that much work. The caller frees lines.
 */
LaunchCounts survey_launch(Machine *machine, const CodeCosts *code, const GpuModel *gpu,
                           guint64 work);
