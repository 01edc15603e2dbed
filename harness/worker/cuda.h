/* cuda.h: NVIDIA's own compiler turns CUDA into PTX that its OpenCL driver can launch, so both
 * languages are run and timed by the same code. */
#pragma once

#include <glib.h>

/* The source is the virtual GPU's (vgpu/compile.h). NULL, with the cause in the log, if it does not
 * compile or there is no toolkit. */
char *cuda_to_ptx(const char *source, const char *options, char **log);
