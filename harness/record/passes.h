/* passes.h: splits a recording into passes. A pass is one computation: the commands between sending
 * inputs to the device and reading the answer back. Programs that time several laps or try several
 * kernels have several. Nothing here knows the task. */
#pragma once

#include "job/clgrade_plan.h"
#include "record/recording.h"

enum {
    PASSES_MAX = 256,
    PASSES_MAX_DISTINCT_STEPS = 4 * CLG_MAX_STEPS
};

/* Why a recording cannot become a plan. */
typedef enum {
    OBSTACLE_NONE,
    OBSTACLE_INCOMPLETE,     /* The recording is full or damaged. */
    OBSTACLE_UNDESCRIBED,    /* A call or an argument that a plan cannot hold. */
    OBSTACLE_TOO_LONG,       /* Past a limit on steps, buffers or passes. */
    OBSTACLE_NO_READ,        /* No result is read back. */
    OBSTACLE_DATA_DEPENDENT, /* The host looks at partial results between launches. */
    OBSTACLE_BUFFERS,        /* They cannot be matched with the task's. */
} ObstacleKind;

typedef struct {
    ObstacleKind kind;
    const RecordedCall *call; /* Where, or NULL. */
} Obstacle;

/* A step whose buffer arguments hold a RecordedObject's address. */
typedef struct {
    clg_step step;
    const RecordedObject *program; /* Of a launch. */
    const RecordedCall *call;      /* The first that made this step. */
} PassStep;

/* It is compared as bytes, so it must have no padding. */
typedef struct {
    const RecordedObject *object;
    uint64_t sent_bytes;   /* How far the host's data reaches; zero if none was sent. */
    uint64_t filled_bytes; /* The same for data that was one value repeated. */
    uint64_t read_bytes;   /* How far the pass's last reads reach. */
    uint64_t is_stale; /* The data was sent before an earlier pass, which may have changed it. */
} PassBuffer;

typedef struct {
    GPtrArray *steps; /* PassStep. Equal steps are the same pointer. */
    GArray *buffers;  /* PassBuffer: those that launches and copies use, in order of first use. */
    const RecordedCall *first_launch;
} Pass;

typedef struct {
    GPtrArray *passes; /* Pass, each with a launch, without repeats. */
    Obstacle obstacle;
    guint distinct_launches; /* In the whole recording. */
    GHashTable *steps;       /* Owns every PassStep. */
} Passes;

/* The recording must outlive the result. */
Passes *passes_find(const Recording *recording);

/* The distinct sources of the programs that the pass launches, borrowed from the recording. */
GPtrArray *pass_sources(const Pass *pass);

/* How many steps are left when a sequence that repeats to the end of the pass is kept once. */
guint pass_single_lap(const Pass *pass);

void passes_free(Passes *passes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Passes, passes_free)
