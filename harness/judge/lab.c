#include "judge/lab.h"

#include <unistd.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/file.h"
#include "base/install.h"
#include "base/parallel.h"
#include "judge/blame.h"
#include "sandbox/janitor.h"
#include "task/dataset.h"
#include "vgpu/gpu.h"

enum {
    CONVINCING_ELEMENTS = 32,
    MAX_MODEL_BYTES = 64 << 10,
};

static char *make_fingerprint(const Lab *lab, const JudgeOptions *options)
{
    g_autoptr(GChecksum) key = cache_key_new();
    const char *const texts[] = {lab->reference_hash, lab->device->name, lab->device->driver,
                                 options->no_sandbox ? "unconfined" : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        cache_key_add_text(key, texts[i]);
    /* POCL derives the buffer limit from free memory, which says nothing about speed. */
    clg_device facts = lab->device->facts;
    facts.max_buffer_bytes = 0;
    cache_key_add(key, &lab->gpu, sizeof lab->gpu);
    cache_key_add(key, &facts, sizeof facts);
    cache_key_add(key, &options->size, sizeof options->size);
    return g_strdup(g_checksum_get_string(key));
}

/* Not from GLib's generator, which also names the folders that workers can see. */
static char *draw_secret(GError **error)
{
    guint64 bits = 0;
    if (getentropy(&bits, sizeof bits) == 0)
        return g_strdup_printf("%016" G_GINT64_MODIFIER "x", bits);
    error_from_errno(error, "cannot draw a random seed");
    return NULL;
}

typedef struct {
    Lab *lab;
    const JudgeOptions *options;
    bool is_first_use;
} Opening;

static bool load_reference(Lab *lab, GError **error)
{
    g_autofree char *scratch = janitor_new_folder(error);
    lab->reference =
        scratch ? reference_load(lab->task, lab->reference_hash, scratch, error) : NULL;
    /* The compiler's failure may be the machine's, not the task's. */
    GError *shortage = NULL;
    if (!lab->reference && error_is(*error, ERROR_USAGE) && !blame_check_machine(0, &shortage)) {
        g_prefix_error(&shortage, "%s\n", (*error)->message);
        g_clear_error(error);
        g_propagate_error(error, shortage);
    }
    return lab->reference;
}

/* On its first use a task's own kernels are built too, so the compiler is warmed meanwhile. */
static bool open_workshop(const Opening *opening, GError **error)
{
    Workshop *workshop = opening->lab->workshop = workshop_new(opening->options, error);
    if (workshop && opening->is_first_use) {
        workshop_expect_many(workshop);
        workshop_prepare(workshop, workshop_compiler(workshop));
    }
    return workshop;
}

static bool open_part(size_t index, void *context, GError **error)
{
    const Opening *opening = context;
    return index == 0 ? load_reference(opening->lab, error) : open_workshop(opening, error);
}

static bool load_gpu_model(Lab *lab, GError **error)
{
    const char *name = json_string(lab->task->json, "gpu", NULL);
    g_autofree char *path = name ? g_canonicalize_filename(name, lab->task->folder)
                                 : install_data_path("gpus/h100.json");
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) text = file_read(path, MAX_MODEL_BYTES, &cause);
    return (text && gpu_model_parse(g_bytes_get_data(text, NULL), &lab->gpu, &cause)) ||
           error_set(error, name ? ERROR_USAGE : ERROR_MACHINE, "the GPU's figures in %s: %s", path,
                     cause->message);
}

Lab *lab_new(const Task *task, const JudgeOptions *options, GError **error)
{
    g_autoptr(Lab) lab = g_new0(Lab, 1);
    lab->task = task;
    if (!load_gpu_model(lab, error) || !(lab->reference_hash = reference_hash(task, error)))
        return NULL;
    Opening opening = {lab, options, !reference_is_compiled(lab->reference_hash)};
    if (!parallel_try(2, open_part, &opening, error))
        return NULL;
    lab->device = workshop_device(lab->workshop);
    lab->problems = reference_problems(lab->reference, &lab->device->facts, GPU_FACTS,
                                       options->size, &lab->checked_count, error);
    if (!lab->problems || !(lab->secret = g_strdup(options->seed) ?: draw_secret(error)))
        return NULL;
    lab->model_index = lab->problems->len - 2;
    lab->has_requested_size = options->size;
    lab->launch_facts = *GPU_FACTS;
    lab->launch_facts.max_group_size = MIN(GPU_MAX_GROUP_ITEMS, lab->device->facts.max_group_size);
    lab->launch_facts.local_bytes = MIN(GPU_LOCAL_BYTES, lab->device->facts.local_bytes);
    lab->fingerprint = make_fingerprint(lab, options);
    lab->expects_many = options->keep_warm;
    lab->reads_cache = !options->no_cache && !options->seed;

    lab->environment = cJSON_CreateObject();
    json_set_string(lab->environment, "device", lab->device->name);
    json_set_string(lab->environment, "driver", lab->device->driver);
    json_set_string(lab->environment, "clgrade", install_version());
    json_set_string(lab->environment, "seed", lab->secret);
    json_set_flag(lab->environment, "sandbox", !options->no_sandbox);
    return g_steal_pointer(&lab);
}

const Problem *lab_problem(const Lab *lab, guint index)
{
    return &g_array_index(lab->problems, Problem, index);
}

guint lab_benchmark_index(const Lab *lab)
{
    return lab->problems->len - 1;
}

guint64 lab_case_seed(const Lab *lab, guint index, guint round)
{
    return dataset_seed(lab->secret, "case", index * CONVINCING_ELEMENTS + round);
}

guint lab_convincing_rounds(const Lab *lab, guint index)
{
    guint64 elements = 0;
    for (int b = 0; b < lab->reference->buffer_count; b++)
        if (lab->reference->task->buffers[b].role == CLG_OUTPUT)
            elements += lab_problem(lab, index)->lengths[b];
    return (CONVINCING_ELEMENTS - 1) / MAX(elements, 1) + 1;
}

double lab_pass_mark(const Lab *lab)
{
    return lab->device->facts.is_gpu ? lab->task->rubric.min_vs_plain : 0;
}

GChecksum *lab_key(const Lab *lab)
{
    GChecksum *key = cache_key_new();
    cache_key_add_text(key, lab->fingerprint);
    return key;
}

void lab_free(Lab *lab)
{
    g_clear_pointer(&lab->problems, g_array_unref);
    g_clear_pointer(&lab->reference, reference_free);
    g_clear_pointer(&lab->workshop, workshop_free);
    cJSON_Delete(lab->environment);
    g_free(lab->secret);
    g_free(lab->fingerprint);
    g_free(lab->reference_hash);
    g_free(lab);
}
