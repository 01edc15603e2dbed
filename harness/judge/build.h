/* build.h: compiles a candidate's units for the device, and binds its plans to the kernels. */
#pragma once

#include "judge/candidate.h"

extern const Limits build_limits;

/* Stops short of machine code, which takes as long again and which a simulation does not need. */
bool build_compile(Candidate *candidate);

/* One try at that, without binding, and whether it all compiled. For slim see worker/slim.h. */
bool build_units(Candidate *candidate, bool slim, GError **error);

/* Fills binaries, and ends the compiler. */
bool build_extract(Candidate *candidate);

/* Both steps, through the cache: for the task's own kernels. */
bool build_trusted(Candidate *candidate);

GBytes *build_source(const Unit *unit);

/* Copies built and log from an untrusted reply into note, which it returns. */
cJSON *build_note(cJSON *note, const Message *reply);
