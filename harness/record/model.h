/* model.h: a model solution in place of a task's reference. What it uploads is the input, and what
 * it reads back is the expected output. */
#pragma once

#include "record/binding.h"
#include "task/reference.h"

typedef struct Model Model;

/* Serves every Model: the shapes of their bindings say which answer is meant. */
Reference *model_reference(void);

/* Keeps the first answer of each set of kernels. NULL when no answer was recorded with its data.
 * The commands must outlive it. */
Model *model_new(const Commands *commands, double tolerance);

/* A BindingFinder, for a Model. The shapes that it gives are valid as long as the model. */
Bindings model_find_bindings(void *model, const Stretch *stretch);

void model_free(Model *model);
