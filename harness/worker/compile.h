/* compile.h: builds OpenCL C. */
#pragma once

#include "worker/worker.h"

/* Gives the program even when the build fails, for its log. */
cl_program compile_source(const Worker *worker, const char *text, size_t size, const char *options,
                          cl_int *status);
