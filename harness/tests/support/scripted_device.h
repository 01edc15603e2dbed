/* scripted_device.h: a driver whose devices compute aplusb in this process, and misbehave as a test
 * tells them to. A program misbehaves if its source holds SCRIPTED_MARK. */
#pragma once

#include "device/device.h"

#define SCRIPTED_MARK "scripted"

typedef enum {
    SCRIPT_RIGHT,
    SCRIPT_WRONG,
    SCRIPT_NO_BUILD,
    SCRIPT_PROCESS_ERROR, /* With the script's code. */
    SCRIPT_MACHINE_ERROR,
} ScriptAction;

typedef struct {
    ScriptAction action;
    ProcessErrorCode code;
    int times;       /* That the action is taken; zero for always. */
    bool is_for_all; /* The task's own kernels misbehave too. */
    bool is_cpu;
    double extra_time;  /* A marked program's lap takes 1 + this many times the others'. */
    int extra_devices;  /* Of the same model. At most one. */
    int taken, runs[2]; /* Counted here: actions, and marked programs' runs on each device. */
} Script;

extern Script script;
extern const Driver scripted_driver;
