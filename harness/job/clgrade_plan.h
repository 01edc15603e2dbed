/* clgrade_plan.h: how a launch.c, or a task's default, says what to run. A launch.c defines
 *
 *     void launch(clg_plan *plan, const clg_shape *shape, const clg_device *device)
 *     {
 *         const uint64_t n = shape->size[0];
 *         clg_launch(plan, "aplusb", CLG_RANGE(n), CLG_RANGE(256), clg_buffer(plan, "a"),
 *                    clg_buffer(plan, "b"), clg_buffer(plan, "c"), clg_integer("n", n));
 *     }
 *
 * A plan is plain data with no pointers. Whatever passes a limit is counted but not stored, and
 * clgrade then refuses the plan and names the limit. */
#pragma once

#include <stdio.h>
#include <string.h>

#include "clgrade_task.h"

enum {
    CLG_MAX_NAME = 128,
    CLG_MAX_LABEL = 16,
    CLG_MAX_OPTIONS = 512,
    CLG_MAX_BUFFERS = 64,
    CLG_MAX_ARGUMENTS = 24,
    CLG_MORE_WORDS = 3,
    CLG_MAX_STEPS = 4096,
};

typedef enum {
    CLG_BUFFER = 1, /* value is the buffer's index. */
    CLG_INTEGER,    /* Passed as whichever integer type the kernel declares. */
    CLG_REAL,       /* value holds a float's bits. */
    CLG_LOCAL,      /* value is a size in bytes. */
} clg_argument_kind;

typedef struct {
    uint32_t kind;
    uint32_t bytes; /* Of a scalar. clgrade sets it from the kernel's signature. */
    uint64_t value;
    char name[CLG_MAX_LABEL];
    uint64_t offset;               /* In bytes, where a launch gets only the end of a buffer. */
    uint64_t more[CLG_MORE_WORDS]; /* Of a vector or a struct. Only recorded programs have those. */
} clg_argument;

/* Dimensions left out are zero. */
typedef struct {
    uint64_t size[3];
} clg_range;
#define CLG_RANGE(...) ((clg_range){{__VA_ARGS__}})

typedef enum {
    CLG_LAUNCH = 1,
    CLG_COPY,    /* From arguments[1] to arguments[0]. */
    CLG_FILL,    /* arguments[0], with the 32 bits in arguments[1]. */
    CLG_CONVERT, /* A copy that changes the elements. Only recorded programs have it. */
} clg_step_kind;

typedef struct {
    uint32_t kind;
    uint32_t argument_count;
    char kernel[CLG_MAX_NAME];
    clg_range global; /* Rounded up to whole groups. */
    clg_range local;  /* The kernel's reqd_work_group_size replaces it. */
    clg_range offset; /* Of the global ids. */
    uint64_t to_offset, from_offset, bytes;
    clg_argument arguments[CLG_MAX_ARGUMENTS];
} clg_step;

typedef struct {
    char name[CLG_MAX_LABEL];
    uint64_t bytes;
} clg_plan_buffer;

typedef struct clg_plan {
    uint32_t task_buffer_count; /* The task's buffers come first, then scratch. */
    uint32_t buffer_count;
    uint64_t step_count;
    char options[CLG_MAX_OPTIONS];
    clg_plan_buffer buffers[CLG_MAX_BUFFERS];
    clg_step steps[];
} clg_plan;

static inline clg_argument clg_make_argument(uint32_t kind, const char *name, uint64_t value)
{
    clg_argument argument = {.kind = kind, .value = value};
    snprintf(argument.name, sizeof argument.name, "%s", name);
    return argument;
}

/* One of the task's buffers, by the name in the statement. */
static inline clg_argument clg_buffer(const clg_plan *plan, const char *name)
{
    for (uint32_t i = 0; i < plan->task_buffer_count; i++)
        if (strcmp(plan->buffers[i].name, name) == 0)
            return clg_make_argument(CLG_BUFFER, name, i);
    return clg_make_argument(CLG_BUFFER, name, CLG_MAX_BUFFERS);
}

/* A new buffer, whose contents are undefined at the start of every run. */
static inline clg_argument clg_scratch(clg_plan *plan, uint64_t bytes)
{
    if (plan->buffer_count < CLG_MAX_BUFFERS)
        plan->buffers[plan->buffer_count] = (clg_plan_buffer){"scratch", bytes};
    return clg_make_argument(CLG_BUFFER, "scratch", plan->buffer_count++);
}

/* The same argument, under the name that a kernel's parameter has in the statement. */
static inline clg_argument clg_named(const char *name, clg_argument argument)
{
    return clg_make_argument(argument.kind, name, argument.value);
}

static inline clg_argument clg_integer(const char *name, int64_t value)
{
    return clg_make_argument(CLG_INTEGER, name, (uint64_t)value);
}

static inline clg_argument clg_real(const char *name, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return clg_make_argument(CLG_REAL, name, bits);
}

/* For a __local pointer argument. */
static inline clg_argument clg_local(uint64_t bytes)
{
    return clg_make_argument(CLG_LOCAL, "local", bytes);
}

/* Adds a build option such as "-DTILE=16". Options must not depend on the shape. */
static inline void clg_option(clg_plan *plan, const char *option)
{
    const size_t used = strlen(plan->options);
    snprintf(plan->options + used, sizeof plan->options - used, "%s%s", used ? " " : "", option);
}

/* Gives the kernels an integer constant of launch.c under the same name. */
#define CLG_DEFINE(plan, name) clg_define(plan, #name, name)
static inline void clg_define(clg_plan *plan, const char *name, long long value)
{
    char option[2 * CLG_MAX_NAME];
    snprintf(option, sizeof option, "-D%s=%lld", name, value);
    clg_option(plan, option);
}

/* How many pieces of that size cover n. */
static inline uint64_t clg_pieces(uint64_t n, uint64_t size)
{
    return (n + size - 1) / size;
}

static inline void clg_add_step(clg_plan *plan, const clg_step *step)
{
    if (plan->step_count < CLG_MAX_STEPS)
        plan->steps[plan->step_count] = *step;
    plan->step_count++;
}

static inline void clg_launch_array(clg_plan *plan, const char *kernel, clg_range global,
                                    clg_range local, const clg_argument *arguments, size_t count)
{
    clg_step step = {.kind = CLG_LAUNCH, .argument_count = count, .global = global, .local = local};
    snprintf(step.kernel, sizeof step.kernel, "%s", kernel);
    for (size_t i = 0; i < count && i < CLG_MAX_ARGUMENTS; i++)
        step.arguments[i] = arguments[i];
    clg_add_step(plan, &step);
}

#define clg_launch(plan, kernel, global, local, ...)                                               \
    do {                                                                                           \
        const clg_argument clg_arguments[] = {__VA_ARGS__};                                        \
        clg_launch_array(plan, kernel, global, local, clg_arguments,                               \
                         sizeof clg_arguments / sizeof *clg_arguments);                            \
    } while (0)

/* Offsets and sizes are in bytes. */
static inline void clg_copy(clg_plan *plan, clg_argument to, uint64_t to_offset, clg_argument from,
                            uint64_t from_offset, uint64_t bytes)
{
    clg_add_step(plan, &(clg_step){.kind = CLG_COPY,
                                   .argument_count = 2,
                                   .to_offset = to_offset,
                                   .from_offset = from_offset,
                                   .bytes = bytes,
                                   .arguments = {to, from}});
}

static inline void clg_fill(clg_plan *plan, clg_argument to, uint64_t offset, uint64_t bytes,
                            uint32_t pattern)
{
    clg_add_step(plan, &(clg_step){.kind = CLG_FILL,
                                   .argument_count = 2,
                                   .to_offset = offset,
                                   .bytes = bytes,
                                   .arguments = {to, clg_integer("pattern", pattern)}});
}
