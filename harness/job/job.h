/* job.h: what there is to grade, as plain data: programs, and a plan for each problem. The task's
 * default launch, a launch.c and a recorded host program all make jobs. */
#pragma once

#include "base/list.h"
#include "job/plan.h"
#include "submission/submission.h"

typedef enum {
    PROGRAM_OPENCL,
    PROGRAM_CUDA,
} ProgramLanguage;

typedef struct {
    ProgramLanguage language;
    GBytes *source; /* With its includes pasted in. */
} JobProgram;

typedef enum {
    CASE_CHECKED,   /* Runs on the virtual GPU and on the device. */
    CASE_SIMULATED, /* A small one, at which the virtual GPU counts costs. */
    CASE_MODELLED,  /* The size that the model GPU would time. */
    CASE_TIMED,     /* The size that this device times. */
} CaseUse;

typedef struct {
    CaseUse use;
    Problem problem;
    clg_plan *plan;
    guint number; /* Its place among the task's problems, from which its seeds follow. */
} JobCase;

typedef enum {
    LAUNCH_DEFAULT,
    LAUNCH_FILE,     /* A launch.c, perhaps written from the host code. */
    LAUNCH_RECORDED, /* Its one case is timed, and cannot be made again for another size. */
} LaunchOrigin;

typedef struct {
    LaunchOrigin origin;
    LIST(JobProgram) programs;
    char options[CLG_MAX_OPTIONS];
    LIST(JobCase) cases; /* In the order of CaseUse. */
    guint buffer_count;  /* The task's, with which every plan begins. */
    clg_role roles[CLG_MAX_TASK_BUFFERS];
} Job;

ProgramLanguage job_language(const Unit *unit);

/* A job with the submission's programs and no cases yet. */
Job job_new(const Reference *reference, const Submission *submission);

/* Takes the plan. The first case gives the job its options. */
void job_add_case(Job *job, const JobCase *added);

/* The first case with that use, or NULL. */
const JobCase *job_case(const Job *job, CaseUse use);

/* The buffers' size in its largest case. */
guint64 job_most_bytes(const Job *job, bool with_modelled);

void job_clear(Job *job);
