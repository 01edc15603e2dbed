/* layer.h: an OpenCL loader layer that records a host program's calls (record/record.h).
 *
 * It runs inside the student's process, so nothing here is a defence. Besides recording, it
 * - leaves out a large launch or read that repeats the one before it (commands.c),
 * - forks a probe at each new call site, in which that call fails and no later one reaches the
 *   driver, since a driver's threads do not survive a fork (probe.c),
 * - protects the target of a read until the program has waited for it (guard.c). */
#pragma once

#undef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdbool.h>
#include <stddef.h>

#include "record/record.h"

#define EXPORTED __attribute__((visibility("default")))

extern const cl_icd_dispatch *driver;

/* True when the program must run exactly as written. */
extern bool layer_is_plain;

/* log.c */

typedef struct {
    Record record;
    bool is_real;     /* False in a probe, where record.status is already the answer. */
    const void *data; /* A transfer's, if it is to be recorded. */
} Call;

/* Every wrapper starts with call_begin and ends with call_end, which returns the status. */
Call call_begin(RecordKind kind, const void *object);
cl_int call_end(Call *call, const void *payload, size_t payload_bytes);

/* Ends a call that makes an object, and returns the handle that the program gets. */
void *call_end_creation(Call *call, void *handle, cl_int *status, const char *text, size_t size);

/* The same bracket for a call that is not recorded: what the driver does is not the program's. */
void layer_enter(void);
void layer_leave(void);
bool layer_in_program_code(void);

void log_record(Record record, const void *payload, size_t payload_bytes);

/* For a call that moves data or orders commands in a way that no Record holds. */
void log_undescribed(const char *function);

/* Names the current stack, and records it if it is new. exact_frame may be NULL; it is a frame
 * that holds a faulting address instead of a return address. */
uint32_t log_site(const void *exact_frame, bool *is_new);
bool log_is_in_program(const void *address);

/* probe.c */

/* Non-NULL in a probe. */
extern RecordProbe *probe;
extern bool probe_failed_build;

/* Returns true in the probe, where the call must now fail, and false in the program. */
bool probe_failure(const Record *call);

/* Returns true in a new probe. The program gets false, once the probe has ended. */
bool probe_fork(RecordProbe *outcome, char *output, size_t *output_bytes);
_Noreturn void probe_end(ProbeEnding ending);

/* Stands for a new object. */
void *probe_handle(void);

/* guard.c */

void guard_protect(void *start, size_t bytes);
void guard_lift(void);

/* Each of these files puts its wrappers in the table. */
void objects_install(cl_icd_dispatch *table);
void commands_install(cl_icd_dispatch *table);
void devices_install(cl_icd_dispatch *table);
void rectangles_install(cl_icd_dispatch *table); /* After commands_install. */

/* commands.c: the next command is not a repeat, whatever it is. */
void commands_forget(void);

/* data.c: describes what a transfer of record.transfer.bytes moves. */
void data_describe(Call *call, const void *data);

/* What to send instead of the program's data, which it mostly is. */
const void *data_to_send(const void *data, size_t bytes);

/* devices.c */
void devices_note_choice(const Call *call, cl_uint count, const cl_device_id *devices);
cl_device_type devices_real_type(cl_device_type asked);
