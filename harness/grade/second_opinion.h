/* second_opinion.h: when a device fails a grading, asks the virtual GPU whether the device is at
 * fault. Drivers lack parts of OpenCL C and have limits of their own, and those for CPUs miscompile
 * some barriers. If the virtual GPU gives the right output at the same size, its cases stand
 * instead, and the evidence gets its device_trouble. */
#pragma once

#include "grade/grading.h"

/* Does nothing unless the evidence holds such a failure. */
void second_opinion_seek(Grading *grading);

/* For a device that does not build what the virtual GPU has compiled. */
void second_opinion_without_device(Grading *grading, const char *log);
