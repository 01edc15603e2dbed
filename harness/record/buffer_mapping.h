/* buffer_mapping.h: turns a pass into plans for the task, by matching its buffers and sizes. */
#pragma once

#include "record/passes.h"

enum {
    MAX_BUFFER_MAPPINGS = 6
};

/* One way to read a pass. */
typedef struct {
    clg_shape shape;
    GBytes *plan; /* A clg_plan, not yet checked against any limit but those on its own size. */
} BufferMapping;

/* An array of BufferMapping, the likeliest first. A pass can have several: inputs of one size could
 * be swapped, sizes could be in either order, and repeated launches could be laps or the algorithm.
 * It is empty, with the obstacle set, when there is none. Shapes are `model` with other sizes. */
GArray *buffer_mappings_find(const Pass *pass, const clg_task *task, const clg_shape *model,
                             Obstacle *obstacle);

/* Adds a program's build options (NULL for none) as a plan spells them, without those that change
 * nothing in the code. */
void replay_add_options(clg_plan *plan, const char *options);

guint replay_size_count(const clg_task *task);

/* The product of the shape's sizes. */
double replay_size(const clg_task *task, const clg_shape *shape);
