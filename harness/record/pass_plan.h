/* pass_plan.h: makes a plan for the task of some of a program's steps. */
#pragma once

#include "record/binding.h"
#include "submission/project.h"
#include "task/reference.h"

typedef struct {
    clg_shape shape;
    GBytes *plan; /* A clg_plan, not yet checked against any limit but those on its own size. */
    ProgramOrigins programs;     /* Each has its source. */
    const RecordedCall *foreign; /* An upload that the plan leaves out, since it is no input. */
    guint64 seed; /* Unless zero, the plan holds only for the inputs that follow from this. */
} PassPlan;

/* steps is an array of Step. Fails when the plan would pass a limit. */
bool pass_plan_make(const Reference *reference, const Binding *binding, const GPtrArray *steps,
                    PassPlan *made);

/* Adds the program. Its macros go with its source, and its other options to the plan. */
void pass_plan_add_program(ProgramOrigins *programs, clg_plan *plan, const char *source,
                           const char *options);

/* A plan finds a kernel by its name alone, so one whose name another program has gets this and a
 * number after it. */
#define PASS_PLAN_RENAMED "__program"

void pass_plan_clear(PassPlan *plan);
