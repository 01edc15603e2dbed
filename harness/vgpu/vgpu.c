#include "vgpu/vgpu.h"

#include "base/error.h"
#include "vgpu/coverage.h"
#include "vgpu/launch.h"
#include "vgpu/memory.h"
#include "vgpu/probe.h"
#include "vgpu/report.h"
#include "vgpu/tally.h"

enum {
    SAMPLE_WORK_PER_GROUP = 150000,
    PROBE_WORK_PER_GROUP = 2000000,
    LAUNCHES_SAMPLED_PER_KERNEL = 6,
    SMALL_TRANSFER_BYTES = 1 << 20,
    MAX_UNREACHED_LINES = 200,
};

struct Vgpu {
    GPtrArray *programs;
    GPtrArray *kernels; /* Coverage */
    Tally *tallies[2];  /* By is_sample. */
    guint smallest_access;
};

Vgpu *vgpu_new(void)
{
    return g_memdup2(&(Vgpu){g_ptr_array_new(), g_ptr_array_new(), {tally_new(), tally_new()}, 4},
                     sizeof(Vgpu));
}

void vgpu_add_program(Vgpu *vgpu, const Program *program)
{
    g_ptr_array_add(vgpu->programs, (void *)program);
    for (guint i = 0; i < program->kernels->len; i++)
        g_ptr_array_add(vgpu->kernels, coverage_new(program->kernels->pdata[i]));
    vgpu->smallest_access =
        MIN(vgpu->smallest_access,
            MIN(program->smallest_access[SPACE_GLOBAL], program->smallest_access[SPACE_CONSTANT]));
}

static Coverage *find_kernel(const Vgpu *vgpu, const clg_step *step)
{
    for (guint i = 0; i < vgpu->kernels->len; i++) {
        Coverage *coverage = vgpu->kernels->pdata[i];
        if (g_str_equal(coverage->kernel->name, step->kernel))
            return coverage->kernel->parameters->len == step->argument_count ? coverage : NULL;
    }
    return NULL;
}

static bool open_buffer(const Vgpu *vgpu, const VgpuRun *run, guint index, Memory *memory,
                        GError **error)
{
    const VgpuBuffer *buffer = &run->buffers[index];
    const guint64 bytes = run->plan->buffers[index].bytes;
    Content content = buffer->descriptor < 0 ? CONTENT_UNKNOWN : CONTENT_DATA;
    if (buffer->role == BUFFER_OUTPUT || buffer->role == BUFFER_SCRATCH)
        content = CONTENT_UNSET;
    else if (buffer->role == BUFFER_PARTIAL && buffer->descriptor >= 0)
        content = CONTENT_DATA_OR_POISON;
    if (buffer->descriptor < 0)
        memory_init(memory, bytes, content, !run->is_sample);
    else if (!memory_init_from(memory, bytes, content, buffer->descriptor, buffer->offset,
                               buffer->role == BUFFER_OUTPUT && !run->is_sample, error))
        return false;
    if (buffer->role != BUFFER_INPUT)
        memory_add_records(memory, vgpu->smallest_access, !run->is_sample);
    return true;
}

static void run_transfer(Machine *machine, Storage *storage, const clg_step *step, bool is_sample)
{
    Memory *to = &storage->buffers[step->arguments[0].value];
    const bool is_whole_fill = step->kind == CLG_FILL && step->bytes == to->bytes;
    if (is_sample && step->bytes > SMALL_TRANSFER_BYTES) {
        memory_forget(to, is_whole_fill && to->states ? CONTENT_PATTERN : CONTENT_UNKNOWN);
        to->pattern = step->arguments[1].value;
        return;
    }
    machine->work += step->bytes / 16;
    storage_transfer(storage, step);
}

/* How many of its kernel's launches this one stands for; zero if it is passed over. The first and
 * the last are always taken, since they have the extreme arguments of a loop. */
static double sample_weight(const clg_plan *plan, const clg_step *step)
{
    guint count = 0, place = 0;
    for (const clg_step *other = plan->steps; other < plan->steps + plan->step_count; other++)
        if (other->kind == CLG_LAUNCH && g_str_equal(other->kernel, step->kernel)) {
            place += other < step;
            count++;
        }
    for (guint i = 0; count > LAUNCHES_SAMPLED_PER_KERNEL && i < LAUNCHES_SAMPLED_PER_KERNEL; i++)
        if (place == i * (count - 1) / (LAUNCHES_SAMPLED_PER_KERNEL - 1))
            return (double)count / LAUNCHES_SAMPLED_PER_KERNEL;
    return count <= LAUNCHES_SAMPLED_PER_KERNEL;
}

/* The groups that did not run would have written too. */
static void forget_results(Storage *storage, const Kernel *kernel, const clg_step *step)
{
    for (guint i = 0; i < step->argument_count; i++) {
        const guint64 buffer = step->arguments[i].value;
        if (step->arguments[i].kind == CLG_BUFFER && storage->roles[buffer] != BUFFER_INPUT &&
            !g_array_index(kernel->parameters, Parameter, i).is_const)
            memory_forget(&storage->buffers[buffer], CONTENT_UNKNOWN);
    }
    GHashTableIter variables;
    g_hash_table_iter_init(&variables, storage->variables);
    for (void *memory = NULL; g_hash_table_iter_next(&variables, NULL, &memory);)
        if (((Memory *)memory)->states)
            memory_forget(memory, CONTENT_UNKNOWN);
}

static void run_launch(Machine *machine, Storage *storage, Coverage *coverage, const clg_step *step,
                       bool is_sample)
{
    Probe *probe = (Probe *)machine->observer;
    const double weight = is_sample && !probe ? sample_weight(storage->plan, step) : 1;
    if (launch_begin(machine, storage, coverage->kernel, step, &coverage->run) && weight > 0) {
        if (is_sample)
            launch_run_sample(machine, weight,
                              probe ? PROBE_WORK_PER_GROUP : SAMPLE_WORK_PER_GROUP);
        else
            launch_run_all(machine);
    }
    if (probe)
        probe_end_launch(probe, machine, storage->plan, coverage);
    launch_end(machine);
    if (is_sample)
        forget_results(storage, coverage->kernel, step);
}

static void check_outputs(Machine *machine, const Storage *storage)
{
    for (guint b = 0; b < storage->plan->buffer_count; b++) {
        const Memory *memory = &storage->buffers[b];
        for (guint64 cell = 0;
             storage->roles[b] == BUFFER_OUTPUT && cell < memory->bytes >> memory->shift; cell++)
            if (memory->states[cell] >= FIRST_ORIGIN) {
                report_unset_output(machine, memory->states[cell], storage->plan->buffers[b].name,
                                    (cell << memory->shift) / sizeof(guint32));
                break;
            }
    }
}

static bool run_steps(const Vgpu *vgpu, Machine *machine, const VgpuRun *run, GError **error)
{
    const clg_plan *plan = run->plan;
    g_auto(Storage) storage = storage_new(plan);
    for (guint i = 0; i < plan->buffer_count; i++) {
        storage.roles[i] = run->buffers[i].role;
        if (!open_buffer(vgpu, run, i, &storage.buffers[i], error))
            return false;
    }
    for (const clg_step *step = plan->steps;
         step < plan->steps + plan->step_count && machine->ending == RUN_FINISHED; step++) {
        Coverage *coverage = step->kind == CLG_LAUNCH ? find_kernel(vgpu, step) : NULL;
        if (coverage)
            run_launch(machine, &storage, coverage, step, run->is_sample);
        else if (step->kind != CLG_LAUNCH)
            run_transfer(machine, &storage, step, run->is_sample);
        else
            return error_set(error, ERROR_MACHINE, "the plan is not bound to the kernels");
    }
    if (!run->is_sample && machine->ending == RUN_FINISHED)
        check_outputs(machine, &storage);
    return true;
}

bool vgpu_run(Vgpu *vgpu, const VgpuRun *run, VgpuOutcome *outcome, GError **error)
{
    g_auto(Machine) machine = machine_new(run->work_limit);
    machine.order = run->order;
    machine.tally = run->counts_costs ? vgpu->tallies[run->is_sample] : NULL;
    Probe probe = probe_new();
    machine.observer = run->is_probe ? &probe.observer : NULL;
    const bool ran = run_steps(vgpu, &machine, run, error);
    for (guint i = 0; i < vgpu->kernels->len; i++)
        coverage_end_run(vgpu->kernels->pdata[i], run->is_sample);
    *outcome =
        (VgpuOutcome){.ending = machine.ending,
                      .stop = machine.stop,
                      .work = machine.work,
                      .findings = g_array_ref(machine.findings),
                      .is_contended = machine.most_contentions,
                      .contended = machine.contended,
                      .depends_on_data = machine.has_guessed,
                      .raises_doubt = probe.has_doubt,
                      .printed = g_string_new_len(machine.printed->str, machine.printed->len)};
    return ran;
}

void vgpu_outcome_clear(VgpuOutcome *outcome)
{
    g_clear_pointer(&outcome->findings, g_array_unref);
    if (outcome->printed)
        g_string_free(g_steal_pointer(&outcome->printed), true);
}

const GPtrArray *vgpu_programs(const Vgpu *vgpu)
{
    return vgpu->programs;
}

bool vgpu_wants_larger(const Vgpu *vgpu)
{
    for (guint i = 0; i < vgpu->kernels->len; i++)
        if (coverage_wants_larger(vgpu->kernels->pdata[i]))
            return true;
    return false;
}

cJSON *vgpu_costs(const Vgpu *vgpu, bool of_samples)
{
    return tally_to_json(vgpu->tallies[of_samples]);
}

static int compare_lines(const void *left, const void *right)
{
    return GPOINTER_TO_INT(left) - GPOINTER_TO_INT(right);
}

cJSON *vgpu_unreached_lines(const Vgpu *vgpu)
{
    cJSON *list = cJSON_CreateArray();
    for (guint p = 0; p < vgpu->programs->len; p++) {
        g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
        g_autoptr(GHashTable) unreached = g_hash_table_new(NULL, NULL);
        for (guint i = 0; i < vgpu->kernels->len; i++) {
            const Coverage *coverage = vgpu->kernels->pdata[i];
            if (coverage->kernel->program == vgpu->programs->pdata[p])
                coverage_add_lines(coverage, reached, unreached);
        }
        g_autoptr(GList) lines = g_list_sort(g_hash_table_get_keys(unreached), compare_lines);
        int count = 0;
        for (const GList *line = lines; line; line = line->next)
            if (!g_hash_table_contains(reached, line->data) && count++ < MAX_UNREACHED_LINES) {
                cJSON *entry = json_append_object(list);
                json_set_number(entry, "unit", p);
                json_set_number(entry, "line", GPOINTER_TO_INT(line->data));
            }
    }
    return list;
}
