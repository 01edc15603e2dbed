/* opencl.h: the machine's OpenCL devices, reached through confined workers. */
#pragma once

#include "device/device.h"

extern const Driver opencl_driver;

/* One try at a build. For slim see worker/slim.h. */
bool opencl_build_once(Session *session, const GPtrArray *sources, bool slim, const char *version,
                       GError **error);
