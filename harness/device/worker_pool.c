#include "device/worker_pool.h"

#include "base/cache.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "sandbox/confine.h"
#include "sandbox/spawn.h"

/* Address space for libraries, and for each thread's stack, heap and printf buffer. */
static const guint64 base_address_space = (guint64)3 << 30, thread_address_space = 256 << 20;

enum {
    MAX_RELEASES = 2, /* That are under way. */
};

typedef struct {
    GMutex lock;
    Process *process;
    bool is_ready;
    Process *spare; /* Started ahead, for buffers as large as last time. */
    guint64 last_buffer_bytes;
} Template;

struct WorkerPool {
    bool confines;
    gboolean expects_many;
    const Device *device;
    const char *llvm_folder; /* Of the virtual GPU's libraries, once its template is ready. */
    Template templates[ROLE_COUNT];
    GAsyncQueue *releases; /* ParallelJob */
};

static void add_device_variables(GStrvBuilder *variables)
{
    /* One generic build serves every group size, so a runner never has to compile or link.
     * The cache follows each fork into its own folder; POCL refuses a plain ".". */
    g_strv_builder_add_many(variables, "POCL_CACHE_DIR=./.", "POCL_WORK_GROUP_SPECIALIZATION=0",
                            NULL);
    /* Vectorising across work-items slows every build, and turns a bounds check into masked
     * stores, which some CPUs run at under half the speed. No points rest on a CPU's laps. */
    g_strv_builder_add(variables, "POCL_WORK_GROUP_METHOD=loops");
    /* With no cache to write, NVIDIA's driver takes five times as long to open a context. */
    g_strv_builder_add(variables, "CUDA_CACHE_PATH=cuda-cache");
    /* A worker has one queue, and setting up channels for eight doubles a context's start. */
    g_strv_builder_add(variables, "CUDA_DEVICE_MAX_CONNECTIONS=1");
    /* To sort several drivers the loader would start their threads, too early to fork or confine.
     */
    g_strv_builder_add(variables, "OCL_ICD_PLATFORM_SORT=none");
    g_strv_builder_add(variables,
                       text_intern_printf("POCL_MAX_PTHREAD_COUNT=%d", parallel_cores()));
    /* CUDA's loader finds nothing in a folder whose name lacks the final slash. */
    const char *vendors = g_getenv("OCL_ICD_VENDORS");
    if (vendors) {
        g_autofree char *variable = g_strconcat(
            "OCL_ICD_VENDORS=", vendors, g_file_test(vendors, G_FILE_TEST_IS_DIR) ? "/" : "", NULL);
        g_strv_builder_add(variables, variable);
    }
    static const char *const choices[] = {
        "OCL_ICD_FILENAMES", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
        "ZE_AFFINITY_MASK",  "POCL_DEVICES",         "RUSTICL_ENABLE"};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (spawn_inherit(choices[i]))
            g_strv_builder_add(variables, spawn_inherit(choices[i]));
}

GStrv worker_pool_environment(void)
{
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    g_strv_builder_add_many(variables, "PATH=/usr/bin:/bin", "LC_ALL=C", "HOME=.", "TMPDIR=.",
                            spawn_inherit("LD_LIBRARY_PATH"), NULL);
    add_device_variables(variables);
    return g_strv_builder_end(variables);
}

static Process *spawn(GError **error)
{
    g_auto(GStrv) environment = worker_pool_environment();
    return process_spawn(environment, error);
}

/* No submission is involved yet, so whatever goes wrong is the machine's doing. */
static Message *ask(Process *worker, const Message *request, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Message *reply = process_call(worker, request, LIMITS_TRUSTED, &cause);
    if (reply)
        return reply;
    g_autofree char *output = process_output(worker);
    g_autofree char *excerpt = text_shorten(g_strstrip(output), 500);
    return error_set_null(error, ERROR_MACHINE, "a worker failed to %s: %s%s%s",
                          json_string(request->json, "operation", ""), cause->message,
                          *excerpt ? ". It printed: " : "", excerpt);
}

static bool instruct(Process *worker, const Message *request, GError **error)
{
    g_autoptr(Message) reply = ask(worker, request, error);
    return reply;
}

static bool tell(Process *worker, const char *operation, GError **error)
{
    g_autoptr(Message) request = message_new(operation);
    return instruct(worker, request, error);
}

static bool open_device(const WorkerPool *pool, Process *worker, GError **error)
{
    g_autoptr(Message) request = message_new("open");
    json_set_string(request->json, "platform", pool->device->platform);
    json_set_number(request->json, "device", pool->device->index);
    return instruct(worker, request, error);
}

static bool confine(const WorkerPool *pool, Process *worker, Role role, guint64 buffer_bytes,
                    GError **error)
{
    const Device *device = pool->device;
    const bool uses_device = role != ROLE_SIMULATOR && role != ROLE_PLANNER;
    const char *folder = role == ROLE_SIMULATOR           ? pool->llvm_folder
                         : uses_device && *device->folder ? device->folder
                                                          : NULL;
    g_autoptr(Message) request = message_new("confine");
    json_set_flag(request->json, "runs_tools", role != ROLE_RUNNER);
    json_set_flag(request->json, "uses_gpu", uses_device && device->facts.is_gpu);
    json_set_string(request->json, "driver_folder", folder);
    json_set_number(request->json, "memory_bytes",
                    base_address_space + thread_address_space * device_host_cores(device) +
                        buffer_bytes);
    return !pool->confines || instruct(worker, request, error);
}

/* POCL's threads do not survive a fork, so a fork can build but not run. A runner's template
 * therefore only loads the driver. Other drivers promise nothing of forks. */
static bool has_template(const WorkerPool *pool, Role role)
{
    return role == ROLE_SIMULATOR || (role != ROLE_PLANNER && pool->device->is_pocl);
}

static Process *fork_template(WorkerPool *pool, Role role, GError **error);

/* With the drivers loaded first, the virtual GPU shares POCL's LLVM. */
static bool load_compiler(WorkerPool *pool, Process *worker, GError **error)
{
    g_autoptr(Message) request = message_new("load_compiler");
    g_autoptr(Message) reply = tell(worker, "preload", error)
                                   ? process_call(worker, request, LIMITS_TRUSTED, error)
                                   : NULL;
    if (reply && !pool->llvm_folder)
        pool->llvm_folder = text_intern(json_string(reply->json, "folder", ""));
    return reply;
}

static char *usual_library_key(const Device *device)
{
    g_autoptr(GChecksum) key = cache_key_new();
    cache_key_add_text(key, device->name);
    cache_key_add_text(key, device->version);
    return g_strdup(g_checksum_get_string(key));
}

/* Only a template's copy of POCL's library is cached, since no submission has touched it. */
static bool warm_compiler(const WorkerPool *pool, Process *worker, GError **error)
{
    g_autoptr(Message) request = message_new("warm");
    g_autoptr(Message) reply = ask(worker, request, error);
    g_autofree char *key = usual_library_key(pool->device);
    if (reply && g_bytes_get_size(reply->blob))
        cache_put("builtins", key, g_bytes_get_data(reply->blob, NULL),
                  g_bytes_get_size(reply->blob));
    return reply;
}

static bool open_compiler(const WorkerPool *pool, Process *worker, GError **error)
{
    g_autofree char *key = usual_library_key(pool->device);
    g_autoptr(Message) request = message_new("usual_library");
    request->blob = cache_get("builtins", key);
    return open_device(pool, worker, error) && (!request->blob || instruct(worker, request, error));
}

static bool prepare_template(WorkerPool *pool, Role role, GError **error)
{
    Template *template = &pool->templates[role];
    if (template->is_ready)
        return true;
    if (!template->process)
        template->process =
            role == ROLE_WARM_COMPILER ? fork_template(pool, ROLE_COMPILER, error) : spawn(error);
    Process *worker = template->process;
    if (!worker)
        return false;
    if (role == ROLE_RUNNER)
        template->is_ready = tell(worker, "preload", error);
    else if (role == ROLE_WARM_COMPILER)
        template->is_ready = warm_compiler(pool, worker, error);
    else if (role == ROLE_SIMULATOR)
        template->is_ready = load_compiler(pool, worker, error);
    else
        template->is_ready = open_compiler(pool, worker, error);
    return template->is_ready;
}

static void discard_template(Template *template)
{
    g_clear_pointer(&template->spare, process_free);
    g_clear_pointer(&template->process, process_free);
    template->is_ready = false;
}

void worker_pool_prepare(WorkerPool *pool, Role role)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->templates[role].lock);
    if (has_template(pool, role) && !prepare_template(pool, role, NULL))
        discard_template(&pool->templates[role]);
}

static Process *fork_template(WorkerPool *pool, Role role, GError **error)
{
    Template *template = &pool->templates[role];
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&template->lock);
    g_autoptr(GError) cause = NULL;
    Process *worker =
        prepare_template(pool, role, &cause) ? process_fork(template->process, &cause) : NULL;
    if (cause) {
        discard_template(template);
        error_set(error, ERROR_MACHINE, "%s", cause->message);
    }
    return worker;
}

static Process *start_worker(WorkerPool *pool, Role role, guint64 buffer_bytes, GError **error)
{
    const bool forks = has_template(pool, role);
    g_autoptr(Process) worker = forks ? fork_template(pool, role, error) : spawn(error);
    const bool needs_driver = !forks && role != ROLE_PLANNER;
    if (!worker || (needs_driver && !tell(worker, "preload", error)) ||
        !confine(pool, worker, role, buffer_bytes, error))
        return NULL;
    /* Opened only now, so that the driver's threads start inside the sandbox. */
    if ((needs_driver || role == ROLE_RUNNER) && !open_device(pool, worker, error))
        return NULL;
    return g_steal_pointer(&worker);
}

Process *worker_pool_acquire(WorkerPool *pool, Role role, guint64 buffer_bytes, GError **error)
{
    Template *template = &pool->templates[role];
    g_mutex_lock(&template->lock);
    g_autoptr(Process) spare = g_steal_pointer(&template->spare);
    const bool fits = spare && template->last_buffer_bytes == buffer_bytes;
    template->last_buffer_bytes = buffer_bytes;
    g_mutex_unlock(&template->lock);
    return fits ? g_steal_pointer(&spare) : start_worker(pool, role, buffer_bytes, error);
}

void worker_pool_acquire_ahead(WorkerPool *pool)
{
    const Role roles[] = {worker_pool_compiler(pool), ROLE_RUNNER, ROLE_SIMULATOR, ROLE_PLANNER};
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        Template *template = &pool->templates[roles[i]];
        if (!template->spare)
            template->spare = start_worker(pool, roles[i], template->last_buffer_bytes, NULL);
    }
}

static void *free_worker(void *worker)
{
    process_free(worker);
    return NULL;
}

static void await_releases(WorkerPool *pool, int left)
{
    for (ParallelJob *job; g_async_queue_length(pool->releases) > left &&
                           (job = g_async_queue_try_pop(pool->releases));)
        parallel_finish(job);
}

void worker_pool_release(WorkerPool *pool, Process *taken_worker)
{
    g_async_queue_push(pool->releases, parallel_start(free_worker, taken_worker));
    await_releases(pool, MAX_RELEASES);
}

void worker_pool_release_session(Session *session)
{
    g_clear_pointer(&session->opening, parallel_finish);
    if (session->worker)
        worker_pool_release(session->pool, g_steal_pointer(&session->worker));
    session_stop(session);
}

void worker_pool_await_released(WorkerPool *pool)
{
    await_releases(pool, 0);
}

bool worker_pool_seal(const WorkerPool *pool, Process *worker, GError **error)
{
    if (pool->confines && !tell(worker, "seal", error))
        return false;
    process_distrust(worker);
    return true;
}

WorkerPool *worker_pool_new(bool confines, bool expects_many, GError **error)
{
    g_autoptr(WorkerPool) pool = g_new0(WorkerPool, 1);
    pool->confines = confines;
    pool->releases = g_async_queue_new();
    pool->expects_many = expects_many;
    if (pool->confines && !confine_available(error))
        return NULL;
    /* One worker loads the driver for all templates. Listing devices starts the driver's threads,
     * so the others are forked before that. */
    Process *first = pool->templates[ROLE_COMPILER].process = spawn(error);
    if (!first || !tell(first, "preload", error))
        return NULL;
    pool->templates[ROLE_RUNNER].process = process_fork(first, NULL);
    pool->templates[ROLE_SIMULATOR].process = process_fork(first, NULL);
    return g_steal_pointer(&pool);
}

Message *worker_pool_list_devices(WorkerPool *pool, GError **error)
{
    Process *worker = pool->templates[ROLE_COMPILER].process;
    g_autoptr(Message) request = message_new("describe");
    g_autoptr(GError) cause = NULL;
    Message *reply = process_call(worker, request, LIMITS_TRUSTED, &cause);
    g_autofree char *output = reply ? NULL : process_output(worker);
    return reply
               ?: error_set_null(error, ERROR_MACHINE, "cannot list the OpenCL devices: %s %s",
                                 cause->message, g_strstrip(output));
}

void worker_pool_set_device(WorkerPool *pool, const Device *device)
{
    pool->device = device;
}

void worker_pool_expect_many(WorkerPool *pool)
{
    g_atomic_int_set(&pool->expects_many, true);
}

bool worker_pool_expects_many(const WorkerPool *pool)
{
    return g_atomic_int_get(&pool->expects_many);
}

Role worker_pool_compiler(const WorkerPool *pool)
{
    return pool->device->is_pocl && worker_pool_expects_many(pool) ? ROLE_WARM_COMPILER
                                                                   : ROLE_COMPILER;
}

static void discard_role(size_t role, void *pool)
{
    discard_template(&((WorkerPool *)pool)->templates[role]);
}

void worker_pool_rest(WorkerPool *pool)
{
    if (!pool->expects_many)
        parallel_for(ROLE_COUNT, parallel_cores(), discard_role, pool);
}

void worker_pool_free(WorkerPool *pool)
{
    parallel_for(ROLE_COUNT, parallel_cores(), discard_role, pool);
    worker_pool_await_released(pool);
    g_async_queue_unref(pool->releases);
    g_free(pool);
}
