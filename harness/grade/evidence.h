/* evidence.h: all that was observed of one submission. It depends on no rubric and no language.
 * Lines are those of a unit's text. A pointer is NULL when there is nothing to say. */
#pragma once

#include "estimate/virtual_results.h"
#include "job/bind.h"
#include "record/host_evidence.h"
#include "submission/project.h"
#include "task/dataset.h"
#include "vgpu/finding.h"
#include "vgpu/gpu.h"

typedef struct {
    char *device, *driver, *seed;
    bool sandbox;
} Environment;

typedef struct {
    bool built;
    char *log;
    char *device_log; /* The virtual GPU's compiler decides; this is the device's. */
} BuildResult;

typedef enum {
    WHILE_PLANNING,
    WHILE_BUILDING,
    WHILE_RUNNING,
} FailureMoment;

typedef enum {
    FAILURE_TIMEOUT,
    FAILURE_MEMORY,
    FAILURE_OUTPUT,
    FAILURE_DEVICE, /* The launch was refused. */
    FAILURE_CRASH,
    FAILURE_PLAN_LIMIT,
    FAILURE_PLAN_MISTAKE,
} FailureKind;

/* What stopped the submission. */
typedef struct {
    FailureMoment moment;
    FailureKind kind;
    Name shape, kernel; /* Empty when they are not known. */
    char detail[1024];
    bool is_at_timed_size;
    bool was_idle;    /* A timeout that was spent waiting. */
    Refusal refusal;  /* Of a plan. */
    RunEnding ending; /* RUN_FINISHED unless the virtual GPU stopped it, at stop. */
    Finding stop;
} Failure;

typedef struct {
    Name kernel;
    double count;
} LaunchedItems;

typedef struct {
    Findings findings;
    Finding *obstacle;    /* Its element names what the virtual GPU cannot run. */
    CostSummary *summary; /* Once the simulation has got to its end. */
    int sampled;          /* Sizes, or a recorded plan's launches, that were run only in part. */
    bool is_at_own_size;  /* The counts are not at the task's sizes. */
    bool is_stretched;    /* A work-item has many elements at the modelled size, few at others. */
    /* At the modelled size, for as many elements as are simulated. A fixed grid has far fewer. */
    LIST(LaunchedItems) work_items;
} Simulation;

typedef enum {
    CAUSE_DIMENSIONS,
    CAUSE_ARGUMENTS,
    CAUSE_SQUARE,
} CauseKind;

/* A mix-up that, once undone, makes a wrong kernel right. */
typedef struct {
    CauseKind kind;
    Name kernel, first, second; /* The two parameters that were exchanged. */
} WrongCause;

typedef enum {
    TROUBLE_REFUSED, /* It cannot build, load or launch the code. */
    TROUBLE_WRONG,
    TROUBLE_CRASH,
    TROUBLE_TIMEOUT,
} TroubleKind;

/* The device failed code that the virtual GPU runs rightly, whose cases stand instead. */
typedef struct {
    TroubleKind kind;
    Name shape;
    char detail[1024];
    bool is_undecided; /* The size was too large for the virtual GPU to tell. */
} DeviceTrouble;

typedef struct {
    double peak_seconds; /* tuned.cl's; zero when it is not known. */
    double transfer_bytes_per_second;
} Calibration;

typedef struct {
    Name shape;
    clg_work work;
    double n, laps, seconds, seconds_error;
    double vs_plain, vs_plain_low, vs_plain_high;
    double pass_mark; /* That the laps were enough to decide. */
    bool is_on_gpu;
    Calibration calibration;
} Measurement;

typedef LIST(CaseResult) CaseResults;

typedef struct Evidence {
    Environment environment;
    char *fault; /* Something went wrong that is not the student's doing. */
    Failure *failure;
    BuildResult *launch_build;
    LIST(BuildResult) builds; /* One for each unit. */
    Signatures kernels;
    BindNotes binding;
    bool may_launch_otherwise; /* The host code of a CUDA file has a launch that was not used. */
    CaseResults cases;
    Simulation simulation;
    WrongCause *cause;
    DeviceTrouble *device_trouble;
    SpeedEstimate *estimate;
    Measurement *timing;
    HostEvidence *host;      /* For a whole program. */
    ProgramOrigins programs; /* The sources of its kernels, which the rest is about. */
    /* Of one pass of a whole program. */
    NamePairs launched; /* Each kernel's name, and what the plan calls it. */
    int launch_count;
    int pass_number;
    bool is_untimed, is_too_small;
    LIST(struct Evidence) other_passes; /* Only the first pass's evidence has these, and host. */
    bool is_provisional; /* A step that adds no points was cut short, so this is not cached. */
} Evidence;

extern const Codec evidence_codec, calibration_codec;

/* Keeps the first fault, and returns false. */
bool evidence_set_fault(Evidence *evidence, const char *message);

/* The first of launch.c and the units that did not compile, or NULL. */
const BuildResult *evidence_failed_build(const Evidence *evidence);

/* What the evidence holds against a kernel that should have passed. */
const char *evidence_objection(const Evidence *evidence);

bool cases_have_right(const CaseResults *cases);
const CaseResult *cases_first_wrong(const CaseResults *cases);

void evidence_store(const char *shelf, const char *key, const Evidence *evidence);

void evidence_free(Evidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evidence, evidence_free)

/* Whether it got as far as its speed, which is only an estimate if the device had no say. */
static inline bool evidence_has_speed(const Evidence *evidence)
{
    return evidence->timing || evidence->device_trouble;
}
