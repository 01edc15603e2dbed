/* host_build.h: builds a student's project, doing as little as is safe. */
#pragma once

#include "record/host_project.h"

/* Builds the files, an array of SourceFile that must outlive the project. It starts from the last
 * build with this sha256, which is the submission's or NULL, or else from the class's. A clean
 * build keeps nothing of those but what was made of the libraries. */
HostProject *host_project_build(const HostSetup *setup, const GPtrArray *files, const char *sha256,
                                bool is_clean, HostOutcome *outcome, GError **error);

/* Runs `prepare` and `build` in a new folder, under a student's limits. */
HostProject *host_build_from_nothing(const HostSetup *setup, const GPtrArray *files,
                                     HostOutcome *outcome, GError **error);

/* Whether both arrays of SourceFile have the same libraries. */
bool host_build_same_libraries(const HostSettings *settings, const GPtrArray *ours,
                               const GPtrArray *theirs);

/* Whether they hold a program's source besides the libraries. They may be NULL. */
bool host_build_has_host_code(const HostSettings *settings, const GPtrArray *files);

#define CUDA_FILES "\\.cuh?$"
#define OPENCL_FILES "\\.cl$"

/* The path of a file that matches the pattern, is no library and is not as in the starter, which
 * may be NULL. NULL if there is none. */
const char *host_build_find_changed(const HostSettings *settings, const GPtrArray *starter,
                                    const GPtrArray *files, const char *pattern);
