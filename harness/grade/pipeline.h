/* pipeline.h: takes gradings through every stage on one device. */
#pragma once

#include "grade/benchmark.h"
#include "grade/queue.h"

enum {
    /* Each waits for its timing with a live runner, and on a GPU with a user_data. */
    PIPELINE_MAX_GROUP = 16,
};

typedef struct {
    Context *context;
    Benchmark *benchmark; /* NULL until it is first needed, and after a fault. */
} Pipeline;

/* Builds, checks and simulates the gradings side by side. */
void pipeline_examine(Pipeline *pipeline, Grading *const *gradings, size_t count);

/* The same for one, on this thread. */
void pipeline_examine_one(Grading *grading);

/* Times an examined grading, if it has got that far. */
void pipeline_measure(Pipeline *pipeline, Grading *grading);

/* Takes a group from the queue; zero when it is finished. */
size_t pipeline_take(Pipeline *pipeline, Queue *queue, QueueEntry *entries[PIPELINE_MAX_GROUP]);

/* Examines, times and settles that group, and then all that the queue still holds. */
void pipeline_finish(Pipeline *pipeline, Queue *queue, QueueEntry *entries[PIPELINE_MAX_GROUP],
                     size_t count);

void pipeline_clear(Pipeline *pipeline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pipeline, pipeline_clear)
