/* build.h: compiles a grading's units, first for the virtual GPU and then for the device. */
#pragma once

#include "grade/grading.h"

extern const Limits build_limits;

/* Decides whether the code compiles, and binds the plans to its kernels. */
bool build_compile(Grading *grading);

/* Binds a plan that was made later. */
bool build_bind_extra(const Grading *grading, clg_plan *plan);

/* What a device made of code that the virtual GPU has compiled. */
typedef struct {
    GPtrArray *binaries; /* GBytes, one for each unit; NULL unless they were all built. */
    GPtrArray *logs;
    GError *error;
} DeviceBuild;

/* Reads only the grading's sources and options, so it may run beside the simulation. */
DeviceBuild *build_for_device(const Grading *grading);

/* One try at that. For slim see worker/slim.h. */
DeviceBuild *build_try(const Grading *grading, bool slim, const char *version);

/* Gives the grading its binaries, or else returns what the device said; a fault of the machine's
 * goes to the evidence. Frees the build. */
char *build_accept(Grading *grading, DeviceBuild *build);

/* All of that, for code that must build. The task's own kernels go through the cache. */
bool build_whole(Grading *grading);
bool build_trusted(Grading *grading);

GBytes *build_source(const Unit *unit);

/* Copies built and log from an untrusted reply into note, which it returns. */
cJSON *build_note(cJSON *note, const Message *reply);
