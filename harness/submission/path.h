/* path.h: what the path of a student's file says about it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* What follows the last "/". */
const char *path_file_name(const char *path);

bool path_same_folder(const char *path, const char *other);

/* In any letter case. */
bool path_same_name(const char *path, const char *other);

/* Whether the name ends in .cl, or in .cl.txt as Notepad saves it. */
bool path_is_opencl(const char *name);
bool path_is_cuda(const char *name);
bool path_is_opencl_or_cuda(const char *name);

/* Where the CUDA version of a kernel file goes: src/cl/sum.cl gives src/cu/sum.cu. A path that does
 * not end in .cl stays as it is. Interned. */
const char *path_in_cuda(const char *path);
GStrv paths_in_cuda(GStrv paths);

/* Whether the name is that of an OpenCL, CUDA or Vulkan kernel. */
bool path_is_kernel(const char *name);

/* Whether it is that of an archive in a format that clgrade does not open. */
bool path_is_foreign_archive(const char *name);
