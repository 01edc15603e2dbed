/* grade.h: a submission's result within its course: the task's points, lateness and overrides. */
#pragma once

#include "batch/intake.h"

cJSON *grade_result(const Course *course, const Handin *handin, const cJSON *evidence);
