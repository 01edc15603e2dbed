/* bind.h: fits a plan to the kernels that a compiler reported. Each kernel is
 *
 *   {name, unit, group: [x, y, z] (zeros unless required),
 *    parameters: [{name, type, space: global|constant|local|private, const, bytes, real}]}
 *
 * where bytes and real describe a scalar, with typedefs resolved. */
#pragma once

#include "base/json.h"
#include "job/plan.h"

/* The first kernel of that name, or NULL. */
const cJSON *bind_find_kernel(const cJSON *kernels, const char *name);

/* Gives each launch the kernel's argument order, scalar sizes and required group, and rounds its
 * global size up to whole groups. With by_role, arguments are matched by kind, const and name, and
 * otherwise by position. Adds to notes:
 *
 *   signature        {kernel, reason, parameter, wanted}, when it returns false. reason is one of
 *                    name, count, kind, order
 *   mistyped         {kernel, parameter, wanted}: a pointer to another type than the buffer's
 *   large_constant   The same, for a __constant array that a GPU has no room for
 *   matched          {PARAMETER: argument}, where a parameter might have been meant for another
 *   fills            Whether the plan has a fill or a copy, which may set an output
 *   writable_inputs  {KERNEL: [parameter...]}: inputs that are not declared const
 *   parameters       {BUFFER: parameter}: what the first launch calls each of the task's buffers */
bool bind_plan(clg_plan *plan, const clg_task *task, const cJSON *kernels, bool by_role,
               cJSON *notes);
