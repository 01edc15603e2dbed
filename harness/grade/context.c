#include "grade/context.h"

#include <unistd.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/file.h"
#include "base/install.h"
#include "base/parallel.h"
#include "base/shortage.h"
#include "device/opencl.h"
#include "sandbox/cleaner.h"
#include "timing/stopping_rule.h"
#include "vgpu/gpu.h"

enum {
    CONVINCING_ELEMENTS = 32,
    MAX_MODEL_BYTES = 64 << 10,
    /* A compiler with its tools, a simulator, and a runner with a thread for each core. */
    TASKS = 32,
    TASKS_PER_CORE = 2,
};

static char *make_fingerprint(const Context *context)
{
    const GradeOptions *options = &context->options;
    g_autoptr(GChecksum) key = cache_key_new();
    const char *const texts[] = {context->reference_hash, context->device->name,
                                 context->device->version,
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

bool context_check_machine(guint64 buffer_bytes, GError **error)
{
    const Needs needs = {WORKER_MEMORY_BYTES + buffer_bytes, PROCESS_MAX_FILE_BYTES,
                         PROCESS_MAX_FILE_BYTES, TASKS + TASKS_PER_CORE * parallel_cores()};
    return shortage_check(&needs, error);
}

static bool load_reference(Context *context, GError **error)
{
    g_autofree char *scratch = cleaner_new_folder(error);
    context->reference =
        scratch ? reference_load(context->task, context->reference_hash, scratch, error) : NULL;
    /* The compiler's failure may be the machine's, not the task's. */
    GError *shortage = NULL;
    if (!context->reference && error_is(*error, ERROR_USAGE) &&
        !context_check_machine(0, &shortage)) {
        g_prefix_error(&shortage, "%s\n", (*error)->message);
        g_clear_error(error);
        g_propagate_error(error, shortage);
    }
    return context->reference;
}

bool context_open_device(Context *context, GError **error)
{
    const GradeOptions *options = &context->options;
    const Driver *driver = options->driver ?: &opencl_driver;
    const Device *first = NULL;
    if (!(context->pool = worker_pool_new(!options->no_sandbox, options->keep_warm, error)) ||
        !driver->describe(context->pool, &context->devices, error) ||
        !(first = device_choose(&context->devices, options->device, error)))
        return false;
    context->device = device_twin(&context->devices, first, options->twin);
    worker_pool_set_device(context->pool, context->device);
    return context->device || error_set(error, ERROR_MACHINE, "a device has disappeared");
}

typedef struct {
    Context *context;
    bool is_first_use;
} Opening;

static bool open_part(size_t index, void *user_data, GError **error)
{
    const Opening *opening = user_data;
    Context *context = opening->context;
    if (index == 0)
        return context->reference || load_reference(context, error);
    if (!context_open_device(context, error))
        return false;
    /* On its first use a task's own kernels are built too, so the compiler is warmed meanwhile. */
    if (opening->is_first_use) {
        worker_pool_expect_many(context->pool);
        worker_pool_prepare(context->pool, worker_pool_compiler(context->pool));
    }
    return true;
}

static bool open_recorder(Context *context, GError **error)
{
    const Device *device = context->device;
    const HostSetup setup = {.task = context->task,
                             .reference = context->reference,
                             .timed_shape = context_timed_problem(context)->shape,
                             .environment = worker_pool_environment(),
                             .driver_folder = *device->folder ? g_strdup(device->folder) : NULL,
                             .uses_gpu = device->facts.is_gpu,
                             .secret = context->secret,
                             .no_sandbox = context->options.no_sandbox};
    return (context->recorder = recorder_new(&setup, context->options.results, error));
}

static bool load_gpu_model(Context *context, GError **error)
{
    const char *name = json_string(context->task->json, "gpu", NULL);
    const char *path = name ? text_keep(g_canonicalize_filename(name, context->task->folder))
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
    context->options = *options;
    const bool has_model = task->host && task->host->model;
    context->reference = has_model ? model_reference() : NULL;
    if (!load_gpu_model(context, error) ||
        (!has_model && !(context->reference_hash = reference_hash(task, error))))
        return NULL;
    Opening opening = {context, !has_model && !reference_is_compiled(context->reference_hash)};
    if (!parallel_try(2, open_part, &opening, error))
        return NULL;
    context->problems =
        has_model ? reference_one_problem(context->reference, GPU_FACTS, &(clg_shape){0}, error)
                  : reference_problems(context->reference, &context->device->facts, GPU_FACTS,
                                       options->size, &context->checked_count, error);
    if (!context->problems || !(context->secret = g_strdup(options->seed) ?: draw_secret(error)))
        return NULL;
    context->solved = solved_cases_new(context->reference, context->problems);
    context->launch_facts = *GPU_FACTS;
    context->launch_facts.max_group_size =
        MIN(GPU_MAX_GROUP_ITEMS, context->device->facts.max_group_size);
    context->launch_facts.local_bytes = MIN(GPU_LOCAL_BYTES, context->device->facts.local_bytes);
    context->fingerprint = make_fingerprint(context);
    return !task->host || open_recorder(context, error) ? g_steal_pointer(&context) : NULL;
}

const Problem *context_timed_problem(const Context *context)
{
    return &g_array_index(context->problems, Problem, context->problems->len - 1);
}

Evidence *context_new_evidence(const Context *context)
{
    Evidence *evidence = g_new0(Evidence, 1);
    evidence->environment =
        (Environment){g_strdup(context->device->name), g_strdup(context->device->version),
                      g_strdup(context->secret), !context->options.no_sandbox};
    return evidence;
}

guint64 context_case_seed(const Context *context, const JobCase *checked, guint round)
{
    return dataset_seed(context->secret, "case", checked->number * CONVINCING_ELEMENTS + round);
}

guint context_convincing_rounds(const Context *context, const JobCase *checked)
{
    guint64 elements = 0;
    for (int b = 0; b < context->reference->buffer_count; b++)
        if (context->reference->task->buffers[b].role == CLG_OUTPUT)
            elements += checked->problem.lengths[b];
    return (CONVINCING_ELEMENTS - 1) / MAX(elements, 1) + 1;
}

double context_pass_mark(const Context *context)
{
    return context->device->facts.is_gpu ? context->task->rubric.min_vs_plain : 0;
}

GChecksum *context_key(const Context *context, const Problem *problem)
{
    GChecksum *key = cache_key_new();
    cache_key_add_text(key, context->fingerprint);
    if (problem)
        cache_key_add(key, &problem->shape, sizeof problem->shape);
    return key;
}

Evidence *context_cached(const Context *context, const char *shelf, const char *key)
{
    const bool reads_cache = !context->options.no_cache && !context->options.seed;
    g_autoptr(cJSON) json = reads_cache ? cache_get_json(shelf, key) : NULL;
    g_autoptr(Evidence) known = codec_read_new(&evidence_codec, json);
    const Measurement *timing = known ? known->timing : NULL;
    const double mark = context_pass_mark(context);
    const bool decides =
        !timing || timing->pass_mark == mark ||
        laps_is_far_from(mark, timing->vs_plain_low, timing->vs_plain_high, timing->laps);
    return decides ? g_steal_pointer(&known) : NULL;
}

void context_free(Context *context)
{
    g_clear_pointer(&context->recorder, recorder_free);
    g_clear_pointer(&context->solved, solved_cases_free);
    g_clear_pointer(&context->problems, g_array_unref);
    g_clear_pointer(&context->reference, reference_free);
    g_clear_pointer(&context->pool, worker_pool_free);
    g_free(context->devices.items);
    g_free(context->secret);
    g_free(context->fingerprint);
    g_free(context->reference_hash);
    g_free(context);
}
