#include "estimate/estimate.h"

#include <math.h>
#include <string.h>

#include "estimate/duration.h"
#include "estimate/next_step.h"
#include "estimate/stand_ins.h"
#include "estimate/survey.h"
#include "vgpu/memory.h"

enum {
    WORK_FOR_SURVEYS = 3000000,
    LEAST_WORK_FOR_SURVEY = 100000,
    WORK_FOR_SMALL_PLAN = 20000000,
    LAUNCHES_PER_KERNEL = 9,
    MAX_LINES = 12,
};

typedef struct {
    const EstimateRequest *request;
    GPtrArray *code; /* CodeCosts */
    StandIns *stand_ins;
    GArray *launches; /* LaunchCounts */
    double transfer_ns;
} Estimator;

static bool is_supported(const Kernel *kernel)
{
    for (guint pc = 0; pc < kernel->code->len; pc++)
        if (kernel_code(kernel)[pc].opcode == DO_UNSUPPORTED)
            return false;
    return true;
}

/* The optimiser may use what the virtual GPU lacks, and the plain code then has to do. */
static void add_program(Estimator *estimator, const Program *plain)
{
    const Program *optimised = compile_optimised(plain);
    for (guint i = 0; i < plain->kernels->len; i++) {
        const Kernel *kernel = optimised && optimised->kernels->len == plain->kernels->len &&
                                       is_supported(optimised->kernels->pdata[i])
                                   ? optimised->kernels->pdata[i]
                                   : plain->kernels->pdata[i];
        g_ptr_array_add(estimator->code, code_costs_new(kernel, estimator->request->gpu));
    }
}

static const CodeCosts *find_code(const Estimator *estimator, const clg_step *step)
{
    for (guint i = 0; step->kind == CLG_LAUNCH && i < estimator->code->len; i++) {
        const CodeCosts *code = estimator->code->pdata[i];
        if (g_str_equal(code->kernel->name, step->kernel))
            return code;
    }
    return NULL;
}

static void run_small_plan(const Estimator *estimator, const clg_plan *plan)
{
    g_auto(Machine) machine = machine_new(WORK_FOR_SMALL_PLAN);
    machine.is_unchecked = true;
    g_auto(Storage) storage = storage_new(plan);
    for (guint b = 0; b < plan->buffer_count; b++) {
        GBytes *input = b < plan->task_buffer_count ? estimator->request->small_inputs[b] : NULL;
        memory_init(&storage.buffers[b], plan->buffers[b].bytes, CONTENT_DATA, true);
        storage.roles[b] = input ? BUFFER_INPUT : BUFFER_DATA;
        if (input)
            memcpy(storage.buffers[b].data, g_bytes_get_data(input, NULL),
                   MIN(g_bytes_get_size(input), plan->buffers[b].bytes));
    }
    for (const clg_step *step = plan->steps;
         step < plan->steps + plan->step_count && machine.ending == RUN_FINISHED; step++) {
        const CodeCosts *code = find_code(estimator, step);
        if (!code) {
            storage_transfer(&storage, step);
            continue;
        }
        stand_ins_keep_arguments(estimator->stand_ins, &storage, step);
        g_autofree guint64 *edges = g_new0(guint64, code->kernel->edges->len);
        if (launch_begin(&machine, &storage, code->kernel, step, &(Reach){0, edges}))
            launch_run_all(&machine);
        launch_end(&machine);
    }
}

static double items_of(const clg_step *step)
{
    return (double)step->global.size[0] * step->global.size[1] * step->global.size[2];
}

/* Launches of one kernel whose sizes are within a factor of two, as those of a sort's passes. */
static bool are_alike(const clg_step *one, const clg_step *other)
{
    return other->kind == CLG_LAUNCH && g_str_equal(one->kernel, other->kernel) &&
           lround(log2(items_of(one)) / 2) == lround(log2(items_of(other)) / 2);
}

/* How many launches this one stands for: an even share of those like it, or none. */
static double repeats_of(const clg_plan *plan, const clg_step *step)
{
    guint count = 0, place = 0;
    for (const clg_step *other = plan->steps; other < plan->steps + plan->step_count; other++) {
        place += other < step && are_alike(step, other);
        count += are_alike(step, other);
    }
    for (guint i = 0; count > LAUNCHES_PER_KERNEL && i < LAUNCHES_PER_KERNEL; i++)
        if (place == (2 * i + 1) * count / (2 * LAUNCHES_PER_KERNEL))
            return (double)count / LAUNCHES_PER_KERNEL;
    return count <= LAUNCHES_PER_KERNEL;
}

static void survey_plan(Estimator *estimator)
{
    const clg_plan *plan = estimator->request->plan;
    const GpuModel *gpu = estimator->request->gpu;
    g_auto(Machine) machine = machine_new(WORK_FOR_SMALL_PLAN);
    machine.is_unchecked = true;
    g_auto(Storage) storage = storage_new(plan);
    const guint64 work = MAX(WORK_FOR_SURVEYS / MAX(plan->step_count, 1), LEAST_WORK_FOR_SURVEY);
    for (const clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const CodeCosts *code = find_code(estimator, step);
        if (!code && step->kind != CLG_CONVERT)
            estimator->transfer_ns += gpu->launch_ns + step->bytes *
                                                           (step->kind == CLG_COPY ? 2 : 1) /
                                                           gpu->memory_bytes_per_ns;
        const double repeats = code ? repeats_of(plan, step) : 0;
        if (!code || repeats == 0)
            continue;
        stand_ins_load(estimator->stand_ins, &storage, step);
        g_autofree guint64 *edges = g_new0(guint64, code->kernel->edges->len);
        if (launch_begin(&machine, &storage, code->kernel, step, &(Reach){0, edges})) {
            LaunchCounts launch = survey_launch(&machine, code, gpu, work);
            launch.repeats = repeats;
            g_array_append_val(estimator->launches, launch);
        }
        launch_end(&machine);
        machine.ending = RUN_FINISHED;
    }
}

typedef struct {
    const Kernel *kernel;
    guint line;
    double ns;
} LineTime;

static int compare_times(const void *left, const void *right)
{
    const LineTime *a = left, *b = right;
    return a->ns != b->ns ? (a->ns < b->ns ? 1 : -1) : (int)a->line - (int)b->line;
}

static void add_lines(SpeedEstimate *estimate, const Estimator *estimator, double total_ns)
{
    const GpuModel *gpu = estimator->request->gpu;
    g_autoptr(GArray) times = g_array_new(false, true, sizeof(LineTime));
    FOR_EACH (const CodeCosts, code, estimator->code) {
        const guint first = times->len;
        for (guint line = 0; line < code->lines->len; line++)
            g_array_append_vals(
                times, &(LineTime){code->kernel, g_array_index(code->lines, guint, line), 0}, 1);
        FOR_VALUES (const LaunchCounts, launch, estimator->launches) {
            const Duration duration = duration_of(launch, gpu);
            for (guint line = 0; launch->code == code && line < code->lines->len; line++)
                g_array_index(times, LineTime, first + line).ns +=
                    duration_of_line(launch, &duration, line, gpu);
        }
    }
    g_array_sort(times, compare_times);
    for (guint i = 0; i < MIN(times->len, MAX_LINES); i++) {
        const LineTime *time = &g_array_index(times, LineTime, i);
        if (time->ns < total_ns / 100)
            break;
        LineShare *share = LIST_ADD(estimate->lines);
        SET_TEXT(share->kernel, time->kernel->name);
        share->line = time->line;
        share->share = round(100 * time->ns / total_ns) / 100;
    }
}

static SpeedEstimate sum_up(const Estimator *estimator)
{
    static const char *const limit_names[LIMITS] = {"memory",       "cache",   "local_memory",
                                                    "instructions", "latency", "atomics",
                                                    "group_starts", "launches"};
    Duration whole = {.ns = estimator->transfer_ns,
                      .by_limit[LIMIT_MEMORY] = estimator->transfer_ns};
    Counts total = {0};
    bool is_cut = false;
    FOR_VALUES (const LaunchCounts, launch, estimator->launches) {
        const Duration duration = duration_of(launch, estimator->request->gpu);
        whole.ns += duration.ns;
        for (Limit limit = 0; limit < LIMITS; limit++)
            whole.by_limit[limit] += duration.by_limit[limit];
        counts_add(&total, &launch->total, launch->repeats);
        is_cut |= launch->is_cut;
    }
    Limit worst = 0;
    for (Limit limit = 0; limit < LIMITS; limit++)
        worst = whole.by_limit[limit] > whole.by_limit[worst] ? limit : worst;
    const clg_plan *plan = estimator->request->plan;
    double least_bytes = 0;
    for (guint b = 0; b < plan->task_buffer_count; b++)
        least_bytes += plan->buffers[b].bytes;

    const double *of = total.of;
    SpeedEstimate estimate = {
        .seconds = fmax(whole.ns, 1) / 1e9,
        .is_serial = of[COUNT_LONE_BYTES] > 0.9 * of[COUNT_GLOBAL_BYTES],
        .is_cut = is_cut,
        .counts.instructions = round(of[COUNT_SLOTS]),
        .counts.local_passes = round(of[COUNT_LOCAL_PASSES]),
        .counts.cache_sectors = round(of[COUNT_CACHE_SECTORS] + of[COUNT_PARTIAL_WRITES]),
        .counts.memory_bytes = round(of[COUNT_MEMORY_BYTES]),
        .counts.atomics = round(of[COUNT_ATOMICS]),
        .next_step = next_step_find(estimator->launches, least_bytes, estimator->request->gpu),
    };
    SET_TEXT(estimate.limited_by, limit_names[worst]);
    add_lines(&estimate, estimator, whole.ns);
    return estimate;
}

static void launch_counts_clear(void *launch)
{
    g_free(((LaunchCounts *)launch)->lines);
}

SpeedEstimate estimate_run(const GPtrArray *programs, const EstimateRequest *request)
{
    g_autoptr(GPtrArray) code = g_ptr_array_new_with_free_func((GDestroyNotify)code_costs_free);
    g_autoptr(GArray) launches = g_array_new(false, false, sizeof(LaunchCounts));
    g_array_set_clear_func(launches, launch_counts_clear);
    g_autoptr(StandIns) stand_ins = stand_ins_new(request->small_inputs);
    Estimator estimator = {request, code, stand_ins, launches, 0};
    for (guint i = 0; i < programs->len; i++)
        add_program(&estimator, programs->pdata[i]);
    if (request->small_plan && request->small_plan->step_count > 1)
        run_small_plan(&estimator, request->small_plan);
    survey_plan(&estimator);
    return sum_up(&estimator);
}
