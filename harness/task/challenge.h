/* challenge.h: gives each timed lap inputs that its worker has never seen, and checks that the
 * outputs followed. An elementwise task changes only some secret elements; another, all of them. */
#pragma once

#include "task/dataset.h"

enum {
    /* For many workers, so many whole problems stay solved, memory allowing. */
    CHALLENGE_KEPT_ROUNDS = 9,
};

typedef struct Challenge Challenge;

/* Fills the dataset, and solves the first rounds. The dataset and secret must outlive it. */
Challenge *challenge_new(Dataset *dataset, const char *secret, bool is_for_many, GError **error);

/* The next rounds are for a new worker, so those that are solved already can serve again. */
void challenge_restart(Challenge *challenge);

/* Changes the inputs and calls run. Secret elements are put back afterwards, outputs too. */
bool challenge_round(Challenge *challenge, bool (*run)(void *context, GError **error),
                     void *context, cJSON *found, GError **error);

void challenge_free(Challenge *challenge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Challenge, challenge_free)
