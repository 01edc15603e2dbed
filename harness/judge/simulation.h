/* simulation.h: runs a candidate's plans on Oclgrind. */
#pragma once

#include "judge/candidate.h"

/* Gives {shapes, findings, fault, obstacle, timeout}. shapes counts those that ran to the end.
 * fault says what the machine lacks, obstacle why Oclgrind could not run this code, and timeout how
 * many seconds were not enough. Findings are those of judge/oclgrind_log.h, with shape, and with a
 * buffer's name and length in place of its number. For the counts, see judge/warps.h.
 *
 * Reads only the candidate's submission and plans, so it may run beside the other stages. */
cJSON *simulation_run(const Candidate *candidate);
