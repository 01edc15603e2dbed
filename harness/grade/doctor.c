#include "grade/doctor.h"

#include "base/error.h"
#include "base/install.h"
#include "grade/benchmark.h"
#include "sandbox/confine.h"
#include "sandbox/landlock.h"

/* Takes the error, if there is one. */
static bool add_line(GString *report, const char *name, const char *success, GError **error)
{
    const bool is_fine = !*error;
    g_string_append_printf(report, "%-5s %-10s %s\n", is_fine ? "ok" : "FAIL", name,
                           is_fine ? success : (*error)->message);
    g_clear_error(error);
    return is_fine;
}

static bool add_devices(GString *report, const WorkerPool *pool)
{
    const GPtrArray *devices = worker_pool_devices(pool);
    for (guint i = 0; i < devices->len; i++) {
        const Device *device = devices->pdata[i];
        g_autofree char *text = g_strdup_printf(
            "%s (%s, %d units, driver %s)%s", device->name, device->facts.is_gpu ? "GPU" : "CPU",
            (int)device->facts.compute_units, device->driver,
            device == worker_pool_device(pool) ? ", used for grading" : "");
        add_line(report, "device", text, &(GError *){NULL});
    }
    return true;
}

static bool add_simulator(GString *report, WorkerPool *pool)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Process) simulator = worker_pool_acquire(pool, ROLE_SIMULATOR, 0, &error);
    return add_line(report, "simulator", "the virtual GPU has its clang and LLVM", &error);
}

/* Running the first task's plain kernel proves the C compiler, the driver and the sandbox together.
 */
static bool add_tasks(GString *report, const GradeOptions *options, bool can_run)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) names = task_list();
    if (names->len == 0)
        error_set(&error, ERROR_MACHINE, "there are no built-in tasks: reinstall clgrade");
    for (guint i = 0; !error && i < names->len; i++) {
        g_autoptr(Task) task = task_load(names->pdata[i], &error);
        g_autoptr(Context) context =
            task && can_run && i == 0 ? context_new(task, options, &error) : NULL;
        g_autoptr(Benchmark) benchmark = context ? benchmark_new(context, &error) : NULL;
    }
    g_autofree char *text =
        g_strdup_printf("%u built in%s", names->len, can_run ? "; a kernel builds and runs" : "");
    return add_line(report, "tasks", text, &error);
}

static void add_cache(GString *report)
{
    g_autofree char *folder = install_cache_path("");
    const bool is_usable = g_mkdir_with_parents(folder, 0700) == 0 && access(folder, W_OK) == 0;
    g_string_append_printf(report, "%-5s %-10s %s%s\n", is_usable ? "ok" : "slow", "cache", folder,
                           is_usable ? "" : " cannot be written: set XDG_CACHE_HOME to another");
}

bool doctor_examine(const GradeOptions *options, GString *report)
{
    g_autoptr(GError) error = NULL;
    confine_available(&error);
    g_autofree char *sandbox = g_strdup_printf("Landlock ABI %d and seccomp", landlock_version());
    const bool confines = add_line(report, "sandbox", sandbox, &error);

    /* Only our own code runs here, so the rest can be tried without a sandbox. */
    GradeOptions own = *options;
    own.no_sandbox |= !confines;
    g_autoptr(WorkerPool) pool = worker_pool_new(&own, &error);
    const bool has_device =
        pool ? add_devices(report, pool) : add_line(report, "device", "", &error);
    const bool simulates = pool && add_simulator(report, pool);
    const bool has_tasks = add_tasks(report, &own, has_device);
    add_cache(report);
    return confines && has_device && simulates && has_tasks;
}
