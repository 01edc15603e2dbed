/* build.h: compiles a candidate's units for the device, and binds its plans to the kernels. */
#pragma once

#include "judge/candidate.h"

/* What compilers call a unit's text in their logs. */
#define BUILD_SOURCE_NAME "submission.cl"

extern const Limits build_limits;

/* Stops short of machine code, which takes as long again and which a simulation does not need. */
bool build_compile(Candidate *candidate);

/* Fills binaries, and ends the compiler. */
bool build_extract(Candidate *candidate);

/* Both steps, through the cache: for the task's own kernels. */
bool build_trusted(Candidate *candidate);

/* The unit's text, under BUILD_SOURCE_NAME. */
GBytes *build_named_source(const Unit *unit);

/* Copies built and log from an untrusted reply into note, which it returns. */
cJSON *build_note(cJSON *note, const Message *reply);
