/* signature.h: what the compiler says a program's kernels take, in the form of plan/bind.h. */
#pragma once

#include "worker/worker.h"

/* Appends to kernels. The source and options are those that the program was built from. */
bool signature_describe(const Worker *worker, cl_program program, GBytes *source,
                        const char *options, cJSON *kernels, GError **error);
