/* pass_plan.h: makes a plan for the task of some of a program's steps. */
#pragma once

#include "record/binding.h"
#include "submission/project.h"
#include "task/reference.h"

enum {
    /* A host that has seen the inputs may give one byte of its own for this many of the answer. */
    ANSWER_BYTES_PER_HOST_BYTE = 16,
};

typedef struct {
    clg_shape shape;
    GBytes *plan; /* A clg_plan, not yet checked against any limit but those on its own size. */
    ProgramOrigins programs; /* Each has its source. */
    /* An upload that is no input, and that the host may have computed from one. */
    const RecordedCall *foreign;
    bool has_every_lap;    /* Then it holds even if the laps were misread. */
    bool may_carry_answer; /* The inputs are a model's, and the host gives too many other values. */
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

/* The plan's steps, without the launches of any kernel that is not named. */
GBytes *pass_plan_keeping(const PassPlan *plan, GPtrArray *kernels);

void pass_plan_clear(PassPlan *plan);
