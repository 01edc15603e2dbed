/* commands.h: what a recorded program asks of the device, in order. Nothing here knows the task. */
#pragma once

#include "base/list.h"
#include "job/clgrade_plan.h"
#include "record/recording.h"

/* Why a recording cannot become a plan. */
typedef enum {
    OBSTACLE_NONE,
    OBSTACLE_INCOMPLETE,  /* The recording is full or damaged. */
    OBSTACLE_UNDESCRIBED, /* A call or an argument that a plan cannot hold. */
    OBSTACLE_TOO_LONG,    /* Past a limit on steps, buffers or passes. */
    OBSTACLE_NO_READ,     /* No result is read back. */
    OBSTACLE_BUFFERS,     /* They cannot be matched with the task's. */
} ObstacleKind;

typedef struct {
    ObstacleKind kind;
    const RecordedCall *call; /* Where, or NULL. */
} Obstacle;

/* Kinds of step besides a plan's. Each is about arguments[0], from to_offset on. */
enum {
    STEP_UPLOAD = CLG_CONVERT + 1, /* from_offset is the data's hash. */
    STEP_READ,
    STEP_NEW_BUFFER,
};

/* Its buffer arguments hold the address of a RecordedObject's memory. Equal steps are one Step. */
typedef struct {
    clg_step step;
    const RecordedObject *program; /* Of a launch: the first with that source and those options. */
    const RecordedCall *call;      /* The first that made this step. */
} Step;

typedef struct {
    const Step *step;
    const RecordedCall *call;
} Command;

typedef struct {
    LIST(Command) list;
    Obstacle obstacle;
    GHashTable *steps; /* Owns every Step. */
} Commands;

/* The recording must outlive the result. */
Commands commands_read(const Recording *recording);

void commands_clear(Commands *commands);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Commands, commands_clear)

/* The memory that an argument points into; NULL if it is not a buffer. */
const RecordedObject *step_buffer(const Step *step, guint argument);

bool step_uses(const Step *step, const RecordedObject *buffer);

static inline bool step_is_host_write(const Step *step)
{
    return step->step.kind == STEP_UPLOAD || step->step.kind == CLG_FILL;
}

/* The set of the buffers that the launches and copies from start to end use. */
GHashTable *commands_buffers(const Commands *commands, guint start, guint end);

/* The Steps, oldest first, by which the host has written to those buffers before end, and that it
 * has not replaced since. */
GPtrArray *commands_host_writes(const Commands *commands, guint end, GHashTable *buffers);

/* The first bytes of a transfer's data, in new memory; NULL when they were not recorded. */
void *transfer_data(const RecordedCall *transfer, guint64 bytes);

/* Whether two transfers start with the same bytes, as far as the recording shows. */
bool transfers_agree(const RecordedCall *one, const RecordedCall *other, guint64 bytes);
