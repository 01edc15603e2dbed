/* dataset.h: a problem's buffers, shared with a worker. Expected values never enter them: they are
 * worked out in private memory, from the seed. */
#pragma once

#include "base/codec.h"
#include "task/region.h"
#include "task/slice.h"

/* An element of a buffer. length is zero when there is none. */
typedef struct {
    char buffer[64];
    double index, length;
} BufferElement;

typedef struct {
    char buffer[64], text[32];
} BufferValue;

/* Wrong elements of an output. count is zero when there are none. */
typedef struct {
    BufferElement first;
    double count, unwritten, slack;
    char expected[32], actual[32]; /* At first. actual is empty if it was never written. */
    BufferValue inputs[CLG_MAX_TASK_BUFFERS]; /* There too, for an elementwise task. */
    bool is_sampled;    /* Only a timed lap's secret elements were compared. */
    bool is_near_model; /* Beyond the tolerance, but by no more than a small size could explain. */
} WrongOutput;

/* How one problem went. */
typedef struct {
    Name shape;
    Name kernel;  /* Empty when the plan launches several. */
    double group; /* The last launch's, in dimension 0. */
    bool is_right;
    WrongOutput wrong;
    BufferElement changed_input, overrun;
} CaseResult;

typedef struct {
    Subject subject;
    guint64 seed;
    Slice *solution; /* NULL for an elementwise task, which is solved again slice by slice. */
    Region *regions[CLG_MAX_TASK_BUFFERS];
} Dataset;

/* One-way, since a worker could work a seed out from the inputs that it sees. */
guint64 dataset_seed(const char *secret, const char *purpose, guint64 index);

/* The inputs are not filled yet. The reference and problem must outlive the dataset. */
Dataset *dataset_new(const Reference *reference, const Problem *problem, bool flushes_denormals,
                     GError **error);

/* Fills the inputs, and poisons the outputs and guards. */
bool dataset_generate(Dataset *dataset, guint64 seed, GError **error);

/* The same from a whole problem that has its inputs. */
void dataset_load(Dataset *dataset, Slice *solution);

/* Makes the buffers what they were when last filled. */
bool dataset_restore(Dataset *dataset, GError **error);

void dataset_poison(Dataset *dataset);

/* Checks every element and guard, and repairs inputs that were changed. An elementwise task's
 * outputs are poisoned again while they are in the cache, ready for another run. */
bool dataset_check(Dataset *dataset, CaseResult *found, GError **error);

/* Fills found->wrong. */
void dataset_add_wrong(const Dataset *dataset, int buffer, const Difference *how,
                       CaseResult *found);

void dataset_free(Dataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dataset, dataset_free)
