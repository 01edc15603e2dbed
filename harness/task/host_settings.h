/* host_settings.h: the "host" object of a task.json, which has the task submitted as a whole
 * program. docs/host-programs.md gives the keys. */
#pragma once

#include "base/json.h"
#include "task/clgrade_task.h"

/* A constant in the program that sets the problem's size. */
typedef struct {
    const char *path, *variable;
    double full;    /* Its value in the starter. */
    double reduced; /* The most that it is for a quick run. */
} SizeVariable;

/* It borrows from the task's JSON. */
typedef struct {
    const char *build;
    const char *prepare;                   /* May be NULL. */
    const cJSON *toolchain;                /* A path or a list of them; may be NULL. */
    const char *cuda_build, *cuda_prepare; /* Take their place for CUDA; may be NULL. */
    bool is_cuda;                          /* They have done so. */
    const cJSON *run;                      /* The program and its arguments. */
    const cJSON *libraries;                /* Paths; may be NULL, as may the next four. */
    const char *course, *course_ref;
    const cJSON *figures;
    const cJSON *penalties;
    const cJSON *model; /* The solution that stands for a reference; may be NULL. */
    SizeVariable sizes[CLG_MAX_SIZES];
    guint size_count;
    const cJSON *edits; /* Made for a quick run, as the sizes are; may be NULL. */
    bool fixed_interface;
    double min_size, max_size;
    double seconds;
    size_t memory_bytes;
} HostSettings;

/* Faults are ERROR_USAGE. Free it with g_free. */
HostSettings *host_settings_read(const cJSON *json, GError **error);

/* Whether a program is first run with a smaller problem than its own. */
static inline bool host_settings_reduces(const HostSettings *settings)
{
    return settings->size_count || json_first(settings->edits);
}

/* Whether programs are checked apart from being timed, which they may not be at all. */
static inline bool host_settings_checks_untimed(const HostSettings *settings)
{
    return host_settings_reduces(settings) || settings->model;
}

/* The same task's settings for a program in CUDA. */
HostSettings host_settings_for_cuda(const HostSettings *settings);

/* Whether the file is one of the instructor's. */
bool host_settings_is_library(const HostSettings *settings, const char *path);
