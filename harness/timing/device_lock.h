/* device_lock.h: clgrade processes on one machine time on a device one after another. */
#pragma once

#include "base/file.h"
#include "device/device.h"

/* Waits for the device. The lock lasts until the descriptor is closed or this process ends. After
 * two minutes it gives up and returns -1, so that a stopped grader cannot hold up the others. */
Descriptor device_lock_take(const Device *device);
