/* simulation.h: runs a candidate's plans on Oclgrind. */
#pragma once

#include "judge/candidate.h"

/* Gives {shapes, findings, fault, obstacle, timeout, untracked}. shapes counts those that ran to
 * the end. fault says what the machine lacks, obstacle why Oclgrind could not run this code, and
 * timeout how many seconds were not enough. Findings are those of judge/oclgrind_log.h, with shape,
 * and with a buffer's name, length and place among the arguments instead of its number. untracked
 * is there when uninitialised values could not be looked for: the finding that was not believed, or
 * else empty. For the counts, see judge/warps.h.
 *
 * Reads only the candidate's submission and plans, so it may run beside the other stages. */
cJSON *simulation_run(const Candidate *candidate);

/* A simulator with the candidate's programs, which runs only the first and last group of a launch.
 * It looks for no races or unset values, whose checks keep state for every byte of a buffer. */
Process *simulation_hire_for_groups(const Candidate *candidate, GError **error);

/* Sends a request to simulate that plan, and adds what it finds. */
bool simulation_ask(Process *simulator, const Message *request, const clg_plan *plan,
                    const Problem *problem, cJSON *simulation, GError **error);

/* Files an error, which may be NULL, under timeout, obstacle or fault. */
void simulation_note_error(cJSON *simulation, const GError *error);
