/* case_view.h: what a kernel printed in one case, and its values, for a person at a terminal. */
#pragma once

#include "grade/one_case.h"

/* Empty if the kernel never started. */
char *case_view(const OneCase *one_case);
