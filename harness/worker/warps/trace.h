/* trace.h: records what each lane of the running warp does. Oclgrind runs a group's work-items in
 * order, on one thread, each as far as the next barrier. */
#pragma once

#include <stddef.h>

#include "worker/warps/warp.h"

#ifdef __cplusplus
extern "C" {
#endif

void trace_begin_kernel(size_t row_length);

/* The events that follow are those of this work-item, by its index in the group. */
void trace_switch_item(size_t item);

/* An instruction is an llvm::Instruction. It is reported after its accesses. */
void trace_instruction(const void *instruction);
void trace_access(const void *instruction, WarpAction action, bool is_local, size_t address,
                  size_t size);

/* At a barrier, and at the end of a group. */
void trace_end_phase(void);

#ifdef __cplusplus
}
#endif
