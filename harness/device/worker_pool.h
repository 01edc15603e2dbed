/* worker_pool.h: hands out confined workers that are ready for a submission. Where the driver
 * allows, each is a fork of a template that has loaded and warmed it and has never seen a
 * submission. Safe to use from several threads. */
#pragma once

#include "device/device.h"

typedef enum {
    ROLE_COMPILER,
    ROLE_WARM_COMPILER, /* POCL's, with only the usual built-ins loaded: see worker/slim.h. */
    ROLE_RUNNER,
    ROLE_SIMULATOR, /* Holds the virtual GPU. */
    ROLE_PLANNER,   /* Compiles and calls a launch.c. */
    ROLE_COUNT,
} Role;

WorkerPool *worker_pool_new(bool confines, bool expects_many, GError **error);

/* The worker's reply to "describe". */
Message *worker_pool_list_devices(WorkerPool *pool, GError **error);

/* Must come before any worker is acquired. */
void worker_pool_set_device(WorkerPool *pool, const Device *device);

/* All the variables that a worker gets. */
GStrv worker_pool_environment(void);

/* Spends a build's time now to save most of it in every later one. */
void worker_pool_expect_many(WorkerPool *pool);

bool worker_pool_expects_many(const WorkerPool *pool);

/* The quickest kind of compiler to start with. */
Role worker_pool_compiler(const WorkerPool *pool);

/* Gives back the templates' memory, unless many submissions are expected. */
void worker_pool_rest(WorkerPool *pool);

/* Starts a template ahead of its first use. */
void worker_pool_prepare(WorkerPool *pool, Role role);

/* buffer_bytes is what the worker's buffers will need. Every failure is ERROR_MACHINE. */
Process *worker_pool_acquire(WorkerPool *pool, Role role, guint64 buffer_bytes, GError **error);

/* Has workers waiting for the next submission. No other thread may be acquiring one. */
void worker_pool_acquire_ahead(WorkerPool *pool);

/* Frees an idle worker on another thread, since that takes milliseconds. */
void worker_pool_release(WorkerPool *pool, Process *taken_worker);

/* The same in place of session_stop. */
void worker_pool_release_session(Session *session);

/* Waits until those have gone. */
void worker_pool_await_released(WorkerPool *pool);

/* Takes away a worker's right to write files or start anything, before a student's code runs. */
bool worker_pool_seal(const WorkerPool *pool, Process *worker, GError **error);

void worker_pool_free(WorkerPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WorkerPool, worker_pool_free)
