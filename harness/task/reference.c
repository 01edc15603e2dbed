#include "task/reference.h"

#include <dlfcn.h>
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/file.h"
#include "base/install.h"

enum {
    MAX_FILE_BYTES = 16 << 20,
    MAX_SHAPES = 256,
};

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
static struct sigaction earlier_actions[NSIG];
static _Thread_local sigjmp_buf *guard;

static void on_crash(int number)
{
    if (guard)
        siglongjmp(*guard, number);
    sigaction(number, &earlier_actions[number], NULL);
    raise(number);
}

bool reference_guard(void (*function)(void *context), void *context, GError **error)
{
    sigjmp_buf escape;
    const int number = sigsetjmp(escape, false);
    if (number == 0) {
        guard = &escape;
        function(context);
    }
    guard = NULL;
    return number == 0 || error_set(error, ERROR_MACHINE, "the task's reference.c crashed (SIG%s)",
                                    sigabbrev_np(number));
}

static void catch_crashes(void)
{
    const struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_NODEFER};
    for (size_t i = 0; i < G_N_ELEMENTS(crash_signals); i++) {
        struct sigaction earlier;
        sigaction(crash_signals[i], &action, &earlier);
        if (earlier.sa_handler != on_crash)
            earlier_actions[crash_signals[i]] = earlier;
    }
}

char *reference_hash(const Task *task, GError **error)
{
    g_autoptr(GChecksum) key = cache_key_new();
    g_autoptr(GPtrArray) names = file_list(task->reference_folder);
    static const char *const required[] = {"reference.c", "plain.cl"};
    for (size_t i = 0; i < G_N_ELEMENTS(required); i++)
        if (!g_ptr_array_find_with_equal_func(names, required[i], g_str_equal, NULL))
            return error_set_null(error, ERROR_USAGE, "task %s has no %s/%s", task->name,
                                  task->reference_folder, required[i]);
    FOR_EACH (const char, name, names) {
        g_autoptr(GMappedFile) file =
            g_mapped_file_new(file_join(task->reference_folder, name), false, NULL);
        cache_key_add_text(key, name);
        if (file)
            cache_key_add(key, g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    }
    g_auto(GStrv) options = form_options(&task->form);
    for (char **option = options; *option; option++)
        cache_key_add_text(key, *option);
    return g_strdup(g_checksum_get_string(key));
}

/* The library is built for this processor, and a cluster's nodes may share one cache. */
static const char *library_key(const char *hash)
{
    g_autoptr(GChecksum) key = cache_key_new();
    cache_key_add_text(key, hash);
    FILE *info = fopen("/proc/cpuinfo", "re");
    char line[4096];
    while (info && fgets(line, sizeof line, info) && *line != '\n')
        if (g_str_has_prefix(line, "flags") || g_str_has_prefix(line, "Features"))
            cache_key_add_text(key, line);
    if (info)
        fclose(info);
    return text_intern(g_checksum_get_string(key));
}

bool reference_is_compiled(const char *hash)
{
    g_autoptr(GBytes) bytes = cache_get("references", library_key(hash));
    return bytes;
}

static bool compile(const Task *task, const char *scratch, const char *output, GError **error)
{
    const char *source = file_join(task->reference_folder, "reference.c");
    g_auto(GStrv) options = form_options(&task->form);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    /* No fused multiply-add: expected values must not depend on the processor. */
    g_strv_builder_add_many(builder, "cc", "-O3", "-march=native", "-ffp-contract=off", "-shared",
                            "-fPIC", "-pipe", "-Wl,--no-undefined", "-I",
                            install_data_path("include"), source, "-lm", "-o", output, NULL);
    g_strv_builder_addv(builder, (const char **)options);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "TMPDIR", scratch, true);
    g_autofree char *log = NULL;
    g_autoptr(GError) cause = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, argv, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL,
                      NULL, NULL, NULL, &log, &status, &cause))
        return error_set(error, ERROR_MACHINE, "cannot run the C compiler (install gcc): %s",
                         cause->message);
    return status == 0 || error_set(error, ERROR_USAGE, "%s does not compile:\n%s", source, log);
}

/* The library lives in memory, so a read-only or noexec cache does no harm. */
static bool fill_library(const Task *task, const char *hash, const char *scratch, int descriptor,
                         const char *path, GError **error)
{
    const char *key = library_key(hash);
    g_autoptr(GBytes) bytes = cache_get("references", key);
    if (bytes) {
        const ssize_t size = g_bytes_get_size(bytes);
        errno = ENOSPC; /* A short write sets none. */
        return write(descriptor, g_bytes_get_data(bytes, NULL), size) == size ||
               error_from_errno(error, "cannot load the task's reference");
    }
    if (!compile(task, scratch, path, error) || !(bytes = file_read(path, MAX_FILE_BYTES, error)))
        return false;
    cache_put("references", key, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    return true;
}

static const char *missing_part(const Reference *reference)
{
    const clg_task *task = reference->task;
    bool has_output = false;
    for (int i = 0; i < reference->buffer_count; i++)
        has_output |= task->buffers[i].role == CLG_OUTPUT;
    const struct {
        const char *name;
        bool present;
    } parts[] = {
        {"size_names", task->size_names[0]},
        {"output buffer", has_output},
        {"checked shapes", task->checked && task->checked->size[0]},
        {"simulated shapes", task->simulated && task->simulated->size[0]},
        {"benchmark", task->benchmark},
        {"length", task->length},
        {"generate", task->generate},
        {"expect", task->expect},
        {"work", task->work},
        {"launch", task->launch},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (!parts[i].present)
            return parts[i].name;
    return NULL;
}

Reference *reference_load(const Task *task, const char *hash, const char *scratch, GError **error)
{
    g_autoptr(Reference) reference = g_new0(Reference, 1);
    reference->descriptor = memfd_create("reference", MFD_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), reference->descriptor);
    if (!fill_library(task, hash, scratch, reference->descriptor, path, error))
        return NULL;
    reference->library = dlopen(path, RTLD_NOW);
    if (!reference->library)
        return error_set_null(error, ERROR_MACHINE, "cannot load the task's reference: %s",
                              dlerror());
    reference->task = dlsym(reference->library, "task");
    while (reference->task && reference->buffer_count < CLG_MAX_TASK_BUFFERS &&
           reference->task->buffers[reference->buffer_count].name)
        reference->buffer_count++;
    const char *missing = reference->task ? missing_part(reference) : "`const clg_task task`";
    if (missing)
        return error_set_null(error, ERROR_USAGE, "%s/reference.c has no %s",
                              task->reference_folder, missing);
    if (!form_suits(&task->form, reference->task, error))
        return error_prefix_null(error, "%s/task.json: ", task->folder);
    catch_crashes();
    return g_steal_pointer(&reference);
}

typedef struct {
    const Reference *reference;
    const clg_device *device, *model;
    guint64 requested_size;
    GArray *problems;
    guint checked_count;
    bool has_long_list;
} Listing;

static void add_problem(Listing *listing, const clg_shape *shape)
{
    const clg_task *task = listing->reference->task;
    Problem problem = {*shape, .work = task->work(shape), .n = reference_shape_size(task, shape)};
    for (int i = 0; i < listing->reference->buffer_count; i++)
        problem.lengths[i] = task->length(shape, i);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < reference_size_count(task); i++)
        g_string_append_printf(text, "%s%s = %" G_GUINT64_FORMAT, i ? ", " : "",
                               task->size_names[i], shape->size[i]);
    if (task->variant_names)
        g_string_append_printf(text, ", %s", task->variant_names[shape->variant]);
    g_strlcpy(problem.text, text->str, sizeof problem.text);
    g_array_append_val(listing->problems, problem);
}

static void add_problems(Listing *listing, const clg_shape *shapes)
{
    int count = 0;
    for (; shapes && count < MAX_SHAPES && shapes[count].size[0]; count++)
        add_problem(listing, &shapes[count]);
    listing->has_long_list |= shapes && shapes[count].size[0];
}

static void list_benchmark(void *context)
{
    Listing *listing = context;
    const clg_shape timed =
        listing->reference->task->benchmark(listing->device, listing->requested_size);
    add_problem(listing, &timed);
}

static void list_problems(void *context)
{
    Listing *listing = context;
    const clg_task *task = listing->reference->task;
    add_problems(listing, task->checked);
    listing->checked_count = listing->problems->len;
    add_problems(listing, task->simulated);
    const clg_shape modelled = task->benchmark(listing->model, 0);
    add_problem(listing, &modelled);
    list_benchmark(listing);
}

static bool check_fits(const Listing *listing, const Problem *problem, GError **error)
{
    for (int i = 0; i < listing->reference->buffer_count; i++)
        if (problem->lengths[i] == 0 || problem->lengths[i] > listing->device->max_buffer_bytes / 4)
            return error_set(error, ERROR_USAGE,
                             "at %s, buffer %s is empty or larger than the device's limit of "
                             "%" G_GUINT64_FORMAT " MiB",
                             problem->text, listing->reference->task->buffers[i].name,
                             listing->device->max_buffer_bytes >> 20);
    return true;
}

GArray *reference_problems(const Reference *reference, const clg_device *device,
                           const clg_device *model, guint64 requested_size, guint *checked_count,
                           GError **error)
{
    g_autoptr(GArray) problems = g_array_new(false, false, sizeof(Problem));
    Listing listing = {reference, device, model, requested_size, problems, 0, false};
    if (!reference_guard(list_problems, &listing, error))
        return NULL;
    if (listing.has_long_list)
        return error_set_null(error, ERROR_USAGE,
                              "a list in the task's reference.c has more than %d shapes",
                              MAX_SHAPES);
    for (guint i = 0; i < problems->len; i++)
        if (i != problems->len - 2 &&
            !check_fits(&listing, &g_array_index(problems, Problem, i), error))
            return NULL;
    *checked_count = listing.checked_count;
    return g_steal_pointer(&problems);
}

bool reference_timed_problem(const Reference *reference, const clg_device *device,
                             guint64 requested_size, Problem *problem, GError **error)
{
    g_autoptr(GArray) problems = g_array_new(false, false, sizeof(Problem));
    Listing listing = {reference, device, NULL, requested_size, problems, 0, false};
    if (!reference_guard(list_benchmark, &listing, error))
        return false;
    *problem = g_array_index(problems, Problem, 0);
    return check_fits(&listing, problem, error);
}

GArray *reference_one_problem(const Reference *reference, const clg_device *device,
                              const clg_shape *shape, GError **error)
{
    g_autoptr(GArray) problems = g_array_new(false, false, sizeof(Problem));
    Listing listing = {.reference = reference, .device = device, .problems = problems};
    add_problem(&listing, shape);
    return check_fits(&listing, (Problem *)problems->data, error) ? g_steal_pointer(&problems)
                                                                  : NULL;
}

guint reference_size_count(const clg_task *task)
{
    guint count = 0;
    while (count < CLG_MAX_SIZES && task->size_names[count])
        count++;
    return count;
}

double reference_shape_size(const clg_task *task, const clg_shape *shape)
{
    double size = 1;
    for (guint i = 0; i < reference_size_count(task); i++)
        size *= (double)shape->size[i];
    return size;
}

void reference_free(Reference *reference)
{
    if (reference->library)
        dlclose(reference->library);
    close(reference->descriptor);
    g_free(reference);
}
