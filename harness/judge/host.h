/* host.h: examines submissions that are whole programs. Their evidence is that of the replay that
 * decided the grade (judge/candidate.h), if one ran, and
 *
 *   host  {programs, findings, stop, doubt, passes}
 *
 * programs  The kernels' sources that the rest of the evidence is about: see submission/project.h.
 * findings  Advice: see judge/host_calls.h and judge/host_figures.h.
 * stop      {stage: build|run, kind, detail, output}: why there was nothing to replay. kind is
 *           failed, signal, time, tasks, memory, disk, file, output or no-launch.
 * doubt     {rule, path, line, detail}: why no grade can be given. rule names the reason.
 * passes    How many were replayed at the program's own size. */
#pragma once

#include "judge/lab.h"

typedef struct Host Host;

/* Reads the course's libraries, if the task names them. */
Host *host_new(Judge *judge, Lab *lab, const JudgeOptions *options, GError **error);

/* As judge_all. */
void host_judge_all(Host *host, Submission *const *submissions, size_t count,
                    JudgeCallback callback, void *context);

/* judge.c: judge_all for the submissions' kernels alone. */
void judge_kernels(Judge *judge, Submission *const *submissions, size_t count,
                   JudgeCallback callback, void *context);

void host_free(Host *host);
