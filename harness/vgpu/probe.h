/* probe.h: looks for signs that a large size could go wrong where the smaller ones were right. It
 * watches a sample of the groups, which takes a small part of the time of running them all. */
#pragma once

#include "vgpu/coverage.h"
#include "vgpu/observer.h"

typedef struct {
    Observer observer;
    guint64 reached[CLG_MAX_BUFFERS]; /* By buffer: where the launch's furthest access ends. */
    bool has_doubt;
} Probe;

Probe probe_new(void);

/* There is doubt if the launch stopped short of the end of a task's buffer that it is given, if
 * data has steered it, if it converts between integers and reals, which lose digits at large sizes,
 * or if a branch has a way that no whole run has taken. */
void probe_end_launch(Probe *probe, const Machine *machine, const clg_plan *plan,
                      const Coverage *coverage);
