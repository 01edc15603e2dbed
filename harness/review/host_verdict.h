/* host_verdict.h: decides on a whole program, from the evidence of judge/host.h. */
#pragma once

#include "review/verdict.h"

Outcome host_verdict_decide(Review *review);
