/* doctor.h: tries everything that grading needs from this machine. */
#pragma once

#include "grade/grader.h"

/* Appends one line for each thing tried, with the cure for each that failed. */
bool doctor_examine(const GradeOptions *options, GString *report);
