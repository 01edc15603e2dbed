/* task_binding.h: finds a task's inputs and outputs among a program's transfers. Their lengths give
 * the problem's sizes, and their contents show which is which. */
#pragma once

#include "record/own_inputs.h"

typedef struct {
    const Reference *reference;
    clg_shape model; /* Shapes are this one with other sizes. */
    OwnInputs *own;
} TaskBinder;

/* A BindingFinder, for a TaskBinder. */
Bindings task_binding_find(void *binder, const Stretch *stretch);
