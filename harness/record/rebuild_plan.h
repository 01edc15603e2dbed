/* rebuild_plan.h: what of an earlier build a project may keep. Build files often leave a dependency
 * out, which does no harm in a new folder, so their word is not enough. */
#pragma once

#include "record/snapshot.h"
#include "task/host_settings.h"

/* The snapshot to write for the files, an array of SourceFile, whose libraries and scripts must be
 * the earlier build's. That may be NULL. A clean plan keeps only what was made of the libraries, so
 * `prepare` must run again. *is_clean asks for one, and is set if no other is safe. */
GPtrArray *rebuild_plan(const GPtrArray *earlier, const GPtrArray *files,
                        const HostSettings *settings, bool *is_clean);

/* Whether it is the task's program, as the build made it. No plan keeps that. */
bool rebuild_is_program(const HostSettings *settings, const SnapshotFile *file);

/* Whether the bytes, which may be NULL, have the path's last part as a word. */
bool rebuild_mentions(GBytes *bytes, const char *path);

bool rebuild_is_cmake_file(const char *path);

/* A Makefile or a script that the commands name: nothing tells what a change to it affects. */
bool rebuild_is_script(const HostSettings *settings, const char *path);

/* Whether CMake made the snapshot, and left the libraries' own files as they were. */
bool rebuild_is_portable(const GPtrArray *snapshot, const HostSettings *settings);
