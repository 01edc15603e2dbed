/* solved_cases.h: the inputs and answers of a task's listed problems, worked out once for the
 * virtual GPU, the device and every submission. Safe to use from several threads. */
#pragma once

#include "job/job.h"
#include "task/slice.h"

typedef struct SolvedCases SolvedCases;

/* The reference and problems must outlive it. */
SolvedCases *solved_cases_new(const Reference *reference, const GArray *problems);

/* What dataset_generate would make from the seed for a device that keeps denormals; borrowed.
 * NULL if the caller has to generate it: only the first seed of each problem is kept, memory
 * allowing, and nothing of an elementwise task. */
Slice *solved_cases_get(SolvedCases *cases, const JobCase *one, guint64 seed);

void solved_cases_free(SolvedCases *cases);
