/* parcel.h: handins as JSON and files, so that they can be graded where the source cannot be
 * reached. */
#pragma once

#include "batch/intake.h"

/* Packs Handins. Their files go into the store, a folder that parcels share, each once and named by
 * its hash. *size is set to that of the different files that this parcel needs. */
cJSON *parcel_pack(const GPtrArray *handins, const char *store, size_t *size, GError **error);

/* Adds them to the intake, which has their tasks. They borrow from the parcel. */
bool parcel_unpack(const cJSON *parcel, const char *store, Intake *intake, GError **error);
