/* parcel.h: handins as JSON, so that they can be graded where the source cannot be reached. */
#pragma once

#include "batch/intake.h"

/* Packs Handins. Files that are equal are stored once. */
cJSON *parcel_pack(const GPtrArray *handins);

/* Adds them to the intake, which has their tasks. They borrow from the parcel. */
bool parcel_unpack(const cJSON *parcel, Intake *intake, GError **error);
