/* dataset.h: a problem's buffers, shared with a worker. Expected values never enter them: they are
 * worked out again, in private memory, from the seed.
 *
 * Checks add what they find to a case of the evidence:
 *   wrong          {buffer, length, index, last, count, unwritten, expected, actual, slack, inputs}
 *   changed_input  {buffer, index}
 *   overrun        {buffer, index, length} */
#pragma once

#include "base/json.h"
#include "task/reference.h"
#include "task/region.h"

typedef struct {
    const Reference *reference;
    const Problem *problem;
    bool flushes_denormals;
    guint64 seed;
    Region *regions[CLG_MAX_TASK_BUFFERS];
} Dataset;

/* One-way, since a worker could work a seed out from the inputs that it sees. */
guint64 dataset_seed(const char *secret, const char *purpose, guint64 index);

/* The inputs are not filled yet. The reference and problem must outlive the dataset. */
Dataset *dataset_new(const Reference *reference, const Problem *problem, bool flushes_denormals,
                     GError **error);

/* Fills the inputs and poisons the outputs. */
bool dataset_generate(Dataset *dataset, guint64 seed, GError **error);

void dataset_poison(Dataset *dataset);

/* Checks every element and guard, and repairs inputs that were changed. */
bool dataset_check(Dataset *dataset, cJSON *found, GError **error);

/* Changes the inputs, calls run, and checks that the outputs followed. An elementwise task changes
 * only some secret elements, and puts them back afterwards, outputs too. */
bool dataset_challenge(Dataset *dataset, const char *secret, guint64 round,
                       bool (*run)(void *context, GError **error), void *context, cJSON *found,
                       GError **error);

void dataset_free(Dataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dataset, dataset_free)
