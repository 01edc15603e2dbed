/* clgrade_task.h: what a task's reference.c gives clgrade. It defines `const clg_task task`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CLG_MAX_SIZES = 4,
    CLG_MAX_TASK_BUFFERS = 8,
};

/* One problem. The task names the sizes, and a list of shapes ends with one whose first is zero. */
typedef struct {
    uint64_t size[CLG_MAX_SIZES];
    uint64_t variant; /* The task's own: an input distribution, or which kernel to launch. */
} clg_shape;

typedef struct {
    uint64_t is_gpu;
    uint64_t compute_units;
    uint64_t max_group_size;
    uint64_t local_bytes;
    uint64_t cache_bytes; /* Last level. */
    uint64_t max_buffer_bytes;
} clg_device;

/* Every element is four bytes. */
typedef enum {
    CLG_FLOAT,
    CLG_UINT,
    CLG_INT,
} clg_type;

typedef enum {
    CLG_INPUT,  /* Must come back unchanged. */
    CLG_OUTPUT, /* Poisoned first; every element is checked. */
} clg_role;

typedef struct {
    const char *name;
    clg_type type;
    clg_role role;
} clg_task_buffer;

/* The least that one run must do. Zero leaves a figure out. */
typedef struct {
    double bytes, flops, keys;
} clg_work;

struct clg_plan;

typedef struct {
    const char *size_names[CLG_MAX_SIZES];
    clg_task_buffer buffers[CLG_MAX_TASK_BUFFERS];

    /* Element i of the outputs depends only on element i of the inputs. clgrade then calls generate
     * and expect on slices of any length, with the shape {length, 1, 1, 1}, on all cores. */
    bool elementwise;

    /* It takes "element" and "range" from task.json: see clgrade_forms.h. Its first output has the
     * element's type. */
    bool has_forms;

    const clg_shape *checked;   /* Run on the virtual GPU and on the device. */
    const clg_shape *simulated; /* Small ones, at which the virtual GPU counts costs. */

    /* Ignored. A reference.c of format 1 may set them. */
    const clg_shape *host_checked, *host_simulated;

    /* Optional: what messages call each variant. */
    const char *const *variant_names;

    /* Optional: for each buffer that is a matrix, the name of the size that is a row's length.
     * `clgrade run` reads and draws it in rows. */
    const char *row_sizes[CLG_MAX_TASK_BUFFERS];

    /* Optional: lets `clgrade run --input` take a student's own inputs. Gives the rule that one
     * element breaks, or NULL. It is called for each input element in order, up to the first fault,
     * and must refuse whatever expect or a right kernel cannot take. */
    const char *(*input_fault)(const clg_shape *shape, void *const *buffers, int buffer,
                               uint64_t index);

    /* Optional: given a program's own valid inputs, sets shape->variant so that generate makes
     * inputs of the same kind. inputs is indexed like buffers. */
    void (*imitate)(clg_shape *shape, void *const *inputs);

    /* The timed shape. requested is the user's --size, or zero. */
    clg_shape (*benchmark)(const clg_device *device, uint64_t requested);

    /* Elements in a buffer: at least one. */
    uint64_t (*length)(const clg_shape *shape, int buffer);

    /* Fills the inputs, the same way for the same seed. */
    void (*generate)(const clg_shape *shape, uint64_t seed, void *const *buffers);

    /* Fills the outputs from the inputs. slack[b][i] starts at zero, which asks for the same bits;
     * for a float output it may be set to the absolute error allowed. */
    void (*expect)(const clg_shape *shape, void *const *buffers, float *const *slack);

    clg_work (*work)(const clg_shape *shape);

    /* The default plan, for a submission with no launch.c: see clgrade_plan.h. */
    void (*launch)(struct clg_plan *plan, const clg_shape *shape, const clg_device *device);
} clg_task;

/* In a clg_task, sets each of the required lists and functions to the one of the same name. */
#define CLG_SAME_NAMES                                                                             \
    .checked = checked, .simulated = simulated, .benchmark = benchmark, .length = length,          \
    .generate = generate, .expect = expect, .work = work, .launch = launch

/* Random bits for element index of a stream. Loops over it vectorise. */
static inline uint32_t clg_random(uint64_t seed, uint32_t index)
{
    uint32_t bits = index * 0x9E3779B9U + (uint32_t)seed;
    bits = (bits ^ bits >> 16) * 0x21F0AAADU + (uint32_t)(seed >> 32);
    bits = (bits ^ bits >> 15) * 0x735A2D97U;
    return bits ^ bits >> 15;
}

/* The seed of another stream, independent of the first. */
static inline uint64_t clg_stream(uint64_t seed, uint64_t stream)
{
    uint64_t bits = seed + (stream + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}
