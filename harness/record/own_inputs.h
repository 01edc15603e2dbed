/* own_inputs.h: what the task's reference makes of the inputs that a program sent. */
#pragma once

#include "record/binding.h"
#include "task/slice.h"

typedef struct OwnInputs OwnInputs;

/* max_size bounds the product of the sizes of a problem that is solved. */
OwnInputs *own_inputs_new(const Reference *reference, double max_size);

/* The solved problem for the binding's shape and input links, which are its first. It is borrowed.
 * NULL with is_invalid unset when the data is not known or is too much work. */
const Slice *own_inputs_solve(OwnInputs *own, const Binding *binding, bool *is_invalid);

/* Whether that part of a transfer's data, once converted, is the start of the expected output. */
OwnOutput own_inputs_compare(const Slice *solution, const Link *output,
                             const RecordedCall *transfer, guint64 skipped_bytes);

void own_inputs_free(OwnInputs *own);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OwnInputs, own_inputs_free)
