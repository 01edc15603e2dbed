/* build.h: compiles a job's programs, first for the virtual GPU and then for the device. */
#pragma once

#include "grade/grading.h"

/* Decides whether the code compiles, and binds the plans to its kernels. */
bool build_compile(Grading *grading);

/* Binds a plan to the kernels. notes may be NULL. */
bool build_bind(const Grading *grading, clg_plan *plan, BindNotes *notes);

/* Before build_compile: starts the device's build already, where a core is free for it and the
 * device is likely to get the source as it is. */
void build_start_early(Grading *grading);

/* The device builds on another thread, beside the simulation. */
bool build_start(Grading *grading);

/* Waits for that. If the device did not build the code, refusal is what it said, or else the
 * evidence has a fault. */
bool build_finish(Grading *grading, char **refusal);

/* Plans and builds one of the task's own kernels, through the cache. */
bool build_reference(Grading *grading);
