/* toolchain.h: the folders of a task's "toolchain", which builds and programs may read and run. */
#pragma once

#include "task/host_settings.h"
#include "task/task.h"

/* Their paths with links resolved; empty if the task has none. A folder that is missing or unsafe
 * is ERROR_USAGE. results, the folder that grades are written to, may be NULL. */
GStrv toolchain_open(const Task *task, const char *results, GError **error);

/* The folders for CUDA include its toolkit, if there is one. Without, this is ERROR_MACHINE. */
bool toolchain_check_nvcc(char *const *folders, GError **error);

/* Adds what tells one state of the folders and of the system's build tools from another. */
void toolchain_add_to_key(char *const *folders, GChecksum *key);

/* Sets the variables, in a JSON object, through which a build finds the folders' contents. */
void toolchain_set_variables(char *const *folders, cJSON *environment);

/* Fills a new folder with links to the system's OpenCL loader. On LD_LIBRARY_PATH, it keeps a
 * toolchain's own loader, which may take no layers, from being used. */
void toolchain_link_loader(const char *folder);
