/* workshop.h: hands out confined workers that are ready for a submission. Where the driver allows,
 * each is a fork of a template that has loaded and warmed it and has never seen a submission.
 * Safe to use from several threads. */
#pragma once

#include "judge/device.h"
#include "judge/judge.h"

typedef enum {
    ROLE_COMPILER,
    ROLE_WARM_COMPILER, /* POCL's, with only the usual built-ins loaded: see worker/slim.h. */
    ROLE_RUNNER,
    ROLE_SIMULATOR, /* Holds the virtual GPU. */
    ROLE_PLANNER,   /* Compiles and calls a launch.c. */
    ROLE_COUNT,
} Role;

enum {
    WORKER_MEMORY_BYTES = 768 << 20,
};

typedef struct Workshop Workshop;

/* Chooses the device. */
Workshop *workshop_new(const JudgeOptions *options, GError **error);

const GPtrArray *workshop_devices(const Workshop *workshop);
const Device *workshop_device(const Workshop *workshop);

/* All the variables that a worker gets. */
GStrv workshop_environment(void);

/* Spends a build's time now to save most of it in every later one. */
void workshop_expect_many(Workshop *workshop);

/* The quickest kind of compiler to start with. */
Role workshop_compiler(const Workshop *workshop);

/* Gives back the templates' memory, unless many submissions are expected. */
void workshop_rest(Workshop *workshop);

/* Starts a template ahead of its first use. */
void workshop_prepare(Workshop *workshop, Role role);

/* buffer_bytes is what the worker's buffers will need. Every failure is ERROR_MACHINE. */
Process *workshop_hire(Workshop *workshop, Role role, guint64 buffer_bytes, GError **error);

/* Has workers waiting for the next submission. No other thread may be hiring. */
void workshop_hire_ahead(Workshop *workshop);

/* Takes away a worker's right to write files or start anything, before a student's code runs. */
bool workshop_seal(const Workshop *workshop, Process *worker, GError **error);

void workshop_free(Workshop *workshop);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workshop, workshop_free)
