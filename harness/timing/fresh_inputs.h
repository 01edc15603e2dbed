/* fresh_inputs.h: gives each timed lap inputs that its worker has never seen, and checks that the
 * outputs followed. An elementwise task changes only some secret elements; another, all of them. */
#pragma once

#include "task/dataset.h"

enum {
    /* For many workers, so many whole problems stay solved, memory allowing. */
    FRESH_INPUTS_KEPT_ROUNDS = 9,
};

typedef struct FreshInputs FreshInputs;

/* Fills the dataset, and solves as many rounds as a worker usually needs, side by side. The dataset
 * and secret must outlive it. */
FreshInputs *fresh_inputs_new(Dataset *dataset, const char *secret, size_t usual_rounds,
                              bool is_for_many, GError **error);

/* The next rounds are for a new worker, so those that are solved already can serve again. */
void fresh_inputs_restart(FreshInputs *inputs);

/* Changes the inputs and calls run. Secret elements are put back afterwards, outputs too. */
bool fresh_inputs_round(FreshInputs *inputs, bool (*run)(void *context, GError **error),
                        void *context, CaseResult *found, GError **error);

void fresh_inputs_free(FreshInputs *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FreshInputs, fresh_inputs_free)
