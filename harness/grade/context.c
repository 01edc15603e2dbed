#include "grade/context.h"

#include <unistd.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/file.h"
#include "base/install.h"
#include "base/parallel.h"
#include "grade/blame.h"
#include "sandbox/cleaner.h"
#include "task/dataset.h"
#include "vgpu/gpu.h"

enum {
    CONVINCING_ELEMENTS = 32,
    MAX_MODEL_BYTES = 64 << 10,
};

static char *make_fingerprint(const Context *context, const GradeOptions *options)
{
    g_autoptr(GChecksum) key = cache_key_new();
    const char *const texts[] = {context->reference_hash, context->device->name,
                                 context->device->driver,
                                 options->no_sandbox ? "unconfined" : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        cache_key_add_text(key, texts[i]);
    /* POCL derives the buffer limit from free memory, which says nothing about speed. */
    clg_device facts = context->device->facts;
    facts.max_buffer_bytes = 0;
    cache_key_add(key, &context->gpu, sizeof context->gpu);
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
    Context *context;
    const GradeOptions *options;
    bool is_first_use;
} Opening;

static bool load_reference(Context *context, GError **error)
{
    g_autofree char *scratch = cleaner_new_folder(error);
    context->reference =
        scratch ? reference_load(context->task, context->reference_hash, scratch, error) : NULL;
    /* The compiler's failure may be the machine's, not the task's. */
    GError *shortage = NULL;
    if (!context->reference && error_is(*error, ERROR_USAGE) &&
        !blame_check_machine(0, &shortage)) {
        g_prefix_error(&shortage, "%s\n", (*error)->message);
        g_clear_error(error);
        g_propagate_error(error, shortage);
    }
    return context->reference;
}

/* On its first use a task's own kernels are built too, so the compiler is warmed meanwhile. */
static bool open_workshop(const Opening *opening, GError **error)
{
    WorkerPool *pool = opening->context->pool = worker_pool_new(opening->options, error);
    if (pool && opening->is_first_use) {
        worker_pool_expect_many(pool);
        worker_pool_prepare(pool, worker_pool_compiler(pool));
    }
    return pool;
}

static bool open_part(size_t index, void *user_data, GError **error)
{
    const Opening *opening = user_data;
    return index == 0 ? load_reference(opening->context, error) : open_workshop(opening, error);
}

static bool load_gpu_model(Context *context, GError **error)
{
    const char *name = json_string(context->task->json, "gpu", NULL);
    g_autofree char *path = name ? g_canonicalize_filename(name, context->task->folder)
                                 : install_data_path("gpus/h100.json");
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) text = file_read(path, MAX_MODEL_BYTES, &cause);
    return (text && gpu_model_parse(g_bytes_get_data(text, NULL), &context->gpu, &cause)) ||
           error_set(error, name ? ERROR_USAGE : ERROR_MACHINE, "the GPU's figures in %s: %s", path,
                     cause->message);
}

Context *context_new(const Task *task, const GradeOptions *options, GError **error)
{
    g_autoptr(Context) context = g_new0(Context, 1);
    context->task = task;
    if (!load_gpu_model(context, error) || !(context->reference_hash = reference_hash(task, error)))
        return NULL;
    Opening opening = {context, options, !reference_is_compiled(context->reference_hash)};
    if (!parallel_try(2, open_part, &opening, error))
        return NULL;
    context->device = worker_pool_device(context->pool);
    context->problems = reference_problems(context->reference, &context->device->facts, GPU_FACTS,
                                           options->size, &context->checked_count, error);
    if (!context->problems || !(context->secret = g_strdup(options->seed) ?: draw_secret(error)))
        return NULL;
    context->model_index = context->problems->len - 2;
    context->has_requested_size = options->size;
    context->launch_facts = *GPU_FACTS;
    context->launch_facts.max_group_size =
        MIN(GPU_MAX_GROUP_ITEMS, context->device->facts.max_group_size);
    context->launch_facts.local_bytes = MIN(GPU_LOCAL_BYTES, context->device->facts.local_bytes);
    context->fingerprint = make_fingerprint(context, options);
    context->expects_many = options->keep_warm;
    context->reads_cache = !options->no_cache && !options->seed;

    context->environment = cJSON_CreateObject();
    json_set_string(context->environment, "device", context->device->name);
    json_set_string(context->environment, "driver", context->device->driver);
    json_set_string(context->environment, "clgrade", install_version());
    json_set_string(context->environment, "seed", context->secret);
    json_set_flag(context->environment, "sandbox", !options->no_sandbox);
    return g_steal_pointer(&context);
}

const Problem *context_problem(const Context *context, guint index)
{
    return &g_array_index(context->problems, Problem, index);
}

guint context_benchmark_index(const Context *context)
{
    return context->problems->len - 1;
}

guint64 context_case_seed(const Context *context, guint index, guint round)
{
    return dataset_seed(context->secret, "case", index * CONVINCING_ELEMENTS + round);
}

guint context_convincing_rounds(const Context *context, guint index)
{
    guint64 elements = 0;
    for (int b = 0; b < context->reference->buffer_count; b++)
        if (context->reference->task->buffers[b].role == CLG_OUTPUT)
            elements += context_problem(context, index)->lengths[b];
    return (CONVINCING_ELEMENTS - 1) / MAX(elements, 1) + 1;
}

double context_pass_mark(const Context *context)
{
    return context->device->facts.is_gpu ? context->task->rubric.min_vs_plain : 0;
}

GChecksum *context_key(const Context *context)
{
    GChecksum *key = cache_key_new();
    cache_key_add_text(key, context->fingerprint);
    return key;
}

void context_free(Context *context)
{
    g_clear_pointer(&context->problems, g_array_unref);
    g_clear_pointer(&context->reference, reference_free);
    g_clear_pointer(&context->pool, worker_pool_free);
    cJSON_Delete(context->environment);
    g_free(context->secret);
    g_free(context->fingerprint);
    g_free(context->reference_hash);
    g_free(context);
}
