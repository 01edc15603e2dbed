/* host.h: examines submissions that are whole programs. Their evidence is that of the replay that
 * decided the grade (grade/grading.h), if one ran, and
 *
 *   host  {programs, findings, stop, doubt, passes}
 *
 * programs  The kernels' sources that the rest of the evidence is about: see submission/project.h.
 * findings  Advice: see record/host_calls.h and record/host_figures.h.
 * stop      {stage: build|run, kind, detail, output}: why there was nothing to replay. kind is
 *           failed, signal, time, tasks, memory, disk, file, output or no-launch.
 * doubt     {rule, path, line, detail}: why no grade can be given. rule names the reason.
 * passes    How many were replayed at the program's own size. */
#pragma once

#include "grade/context.h"

typedef struct Host Host;

/* Reads the course's libraries, if the task names them. */
Host *host_new(Grader *grader, Context *context, const GradeOptions *options, GError **error);

/* As grader_run. */
void host_grade_all(Host *host, Submission *const *submissions, size_t count,
                    GradeCallback callback, void *user_data);

/* grader.c: grader_run for the submissions' kernels alone. */
void grader_kernels(Grader *grader, Submission *const *submissions, size_t count,
                    GradeCallback callback, void *user_data);

void host_free(Host *host);
