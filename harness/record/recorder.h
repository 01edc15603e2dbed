/* recorder.h: builds and records a class's whole programs, with the course's libraries. */
#pragma once

#include "record/recorded_run.h"

typedef struct Recorder Recorder;

/* Takes the setup's environment and driver folder. Reads the course's libraries, if the task names
 * them. results is the folder that grades are written to, or NULL. */
Recorder *recorder_new(const HostSetup *setup, const char *results, GError **error);

/* Adds all that a recording depends on, but the submission. */
void recorder_add_to_key(const Recorder *recorder, GChecksum *key);

/* How many threads may call recorder_record at once, memory allowing. */
int recorder_threads(const Recorder *recorder);

RecordedRun *recorder_record(Recorder *recorder, const Submission *submission, SizeScale scale);

/* Proves a failure to be the student's, or makes it a fault or a reason for review. Returns whether
 * it has replaced the run with a new one. Nothing else of ours may be running. */
bool recorder_prove(Recorder *recorder, RecordedRun **recorded);

void recorder_free(Recorder *recorder);
