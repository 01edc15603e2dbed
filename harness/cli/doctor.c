/* clgrade doctor: tries everything that grading needs from this machine. */
#include "base/error.h"
#include "base/install.h"
#include "base/text.h"
#include "cli/cli.h"
#include "device/worker_pool.h"
#include "grade/grader.h"
#include "review/review.h"
#include "sandbox/confine.h"
#include "sandbox/landlock.h"

enum {
    TRIAL_SIZE = 1 << 20,
};

/* Returns whether there is no error. */
static bool add_line(GString *report, const char *name, const char *success, const GError *error)
{
    g_string_append_printf(report, "%-5s %-10s %s\n", error ? "FAIL" : "ok", name,
                           error ? error->message : success);
    return !error;
}

static bool add_devices(GString *report, Context *context)
{
    g_autoptr(GError) error = NULL;
    if (!context_open_device(context, &error))
        return add_line(report, "device", "", error);
    FOR_ITEMS (device, context->devices) {
        g_autofree char *text =
            g_strdup_printf("%s (%s, %d units, driver %s)%s", device->name,
                            device->facts.is_gpu ? "GPU" : "CPU", (int)device->facts.compute_units,
                            device->version, device == context->device ? ", used for grading" : "");
        add_line(report, "device", text, NULL);
    }
    return true;
}

static bool add_simulator(GString *report, WorkerPool *pool)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Process) simulator = worker_pool_acquire(pool, ROLE_SIMULATOR, 0, &error);
    return add_line(report, "simulator", "the virtual GPU has its clang and LLVM", error);
}

static bool add_tasks(GString *report)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) names = task_list();
    if (names->len == 0)
        error_set(&error, ERROR_MACHINE, "there are no built-in tasks: reinstall clgrade");
    for (guint i = 0; !error && i < names->len; i++) {
        g_autoptr(Task) task = task_load(names->pdata[i], &error);
    }
    return add_line(report, "tasks", text_intern_printf("%u built in", names->len), error);
}

/* The result of a right answer. Its text is new each time, so no cached build can stand in. */
static cJSON *grade_right_answer(const GradeOptions *options, GError **error)
{
    g_autoptr(Task) task = task_load("aplusb", error);
    g_autoptr(Grader) grader = task ? grader_new(task, options, error) : NULL;
    if (!grader)
        return NULL;
    char *source = g_strdup_printf(
        "kernel void aplusb(global const float *a, global const float *b, global float *c, uint n)"
        "{ size_t i%1$u = get_global_id(0); if (i%1$u < n) c[i%1$u] = a[i%1$u] + b[i%1$u]; }",
        g_random_int());
    g_autoptr(GBytes) bytes = g_bytes_new_take(source, strlen(source));
    g_autoptr(Submission) submission = submission_from_bytes("doctor", "aplusb.cl", bytes);
    g_autoptr(Evidence) evidence = NULL;
    grader_run_into(grader, &submission, 1, &evidence);
    return review_result(task, submission, evidence);
}

/* The virtual GPU can accept an answer that the device fails on, so a speed is required as well. */
static bool add_grading(GString *report, GradeOptions options)
{
    options.no_cache = true;
    options.size = options.size ?: TRIAL_SIZE;
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) result = grade_right_answer(&options, &error);
    const bool is_proven = json_string_is(result, "verdict", "accepted") &&
                           cJSON_IsObject(json_get(result, "performance"));
    if (result && !is_proven)
        error_set(&error, ERROR_MACHINE, "a right answer could not be graded and timed. %s",
                  json_string(cJSON_GetArrayItem(json_get(result, "comments"), 0), "message", ""));
    return add_line(report, "grading", "a right answer is accepted and timed on the device", error);
}

static void add_cache(GString *report)
{
    const char *folder = install_cache_path("");
    const bool is_usable = g_mkdir_with_parents(folder, 0700) == 0 && access(folder, W_OK) == 0;
    g_string_append_printf(report, "%-5s %-10s %s%s\n", is_usable ? "ok" : "slow", "cache", folder,
                           is_usable ? "" : " cannot be written: set XDG_CACHE_HOME to another");
}

/* Appends one line for each thing tried, with the cure for each that failed. */
static bool examine(const GradeOptions *options, GString *report)
{
    g_autoptr(GError) error = NULL;
    confine_available(&error);
    g_autofree char *sandbox = g_strdup_printf("Landlock ABI %d and seccomp", landlock_version());
    const bool confines = add_line(report, "sandbox", sandbox, error);

    /* Only our own code runs here, so the rest can be tried without a sandbox. */
    g_autoptr(Context) context = g_memdup2(&(Context){.options = *options}, sizeof *context);
    context->options.no_sandbox |= !confines;
    const bool simulates = add_devices(report, context) && add_simulator(report, context->pool);
    const bool has_tasks = add_tasks(report);
    const bool grades = simulates && has_tasks && add_grading(report, context->options);
    add_cache(report);
    return confines && grades;
}

bool command_doctor(Invocation *call, GError **error)
{
    if (!cli_parse(call, error, NULL, cli_grade_entries, NULL))
        return false;
    if (call->argc > 1)
        return error_set(error, ERROR_USAGE, "doctor takes no arguments");
    g_autoptr(GString) report = g_string_new(NULL);
    call->status = examine(&cli_grade_options, report) ? STATUS_OK : STATUS_NOT_GRADED;
    return cli_print(report->str, error);
}
