/* terminal.h: a result for a person at a terminal. */
#pragma once

#include "base/json.h"

/* Whether standard output is a terminal whose user wants colour. */
bool terminal_wants_colour(void);

char *terminal_report(const cJSON *result, bool coloured);

/* Only the part of the report that gives the speed. */
char *terminal_figures(const cJSON *result, bool coloured);

/* A comment's fix, as a diff with the score that it earns. */
char *terminal_fix(const cJSON *fix, bool coloured);
