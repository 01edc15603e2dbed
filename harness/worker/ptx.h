/* ptx.h: a cure for a fault of NVIDIA's compiler. With -cl-kernel-arg-info, it describes a kernel
 * that has no parameters in PTX that its own assembler refuses. */
#pragma once

/* The PTX without those descriptions, or NULL when it has none. Free it. */
char *ptx_mend(const char *ptx);
