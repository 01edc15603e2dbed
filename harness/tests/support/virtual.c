#include "tests/support/virtual.h"

#include <unistd.h>

#include "task/region.h"

const RunOrder virtual_orders[3] = {ORDER_FORWARD, ORDER_REVERSED, ORDER_SHUFFLED};

/* Compiled programs last as long as their process, and are never freed. */
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
    return llvm.clang != NULL;
}

Compiled virtual_try_compile(const char *source, const char *options)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_bytes_new(source, strlen(source));
    g_autoptr(Folder) folder = folder_new();
    g_autofree char *checkout = g_get_current_dir();
    Compiled compiled = {0};
    assert_int_equal(chdir(folder), 0);
    const bool is_cuda = g_str_equal(options, VIRTUAL_CUDA);
    const bool ran = (llvm.clang || llvm_load(&error)) &&
                     compile_unit(bytes, is_cuda, options, &compiled, &error);
    assert_int_equal(chdir(checkout), 0);
    if (!ran)
        fail_msg("%s", error->message);
    return compiled;
}

Vgpu *virtual_compile(const char *source, const char *options, GStrv *kernels)
{
    const Compiled compiled = virtual_try_compile(source, options);
    if (!compiled.program) {
        fail_msg("%s", compiled.log);
        return NULL;
    }
    const GPtrArray *found = compiled.program->kernels;
    if (kernels)
        *kernels = g_new0(char *, found->len + 1);
    for (guint i = 0; kernels && i < found->len; i++)
        (*kernels)[i] = g_strdup(((const Kernel *)found->pdata[i])->name);
    Vgpu *vgpu = vgpu_new();
    vgpu_add_program(vgpu, compiled.program);
    return vgpu;
}

void virtual_fit_to_groups(clg_plan *plan)
{
    for (clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        for (int axis = 0; axis < 3; axis++) {
            const guint64 local = step->local.size[axis] = MAX(step->local.size[axis], 1);
            step->global.size[axis] = clg_pieces(MAX(step->global.size[axis], 1), local) * local;
        }
}

VgpuOutcome virtual_run(Vgpu *vgpu, const VirtualLaunch *launch)
{
    const size_t in_bytes = 4 * launch->in_length, out_bytes = 4 * launch->out_length;
    g_autoptr(Region) in = region_new(launch->in_length, 0, NULL);
    g_autoptr(Region) out = region_new(launch->out_length, 1, NULL);
    memcpy(in->data, launch->in, in_bytes);
    region_poison(out->data, out->length);
    g_autoptr(clg_plan) plan = g_malloc0(sizeof *plan + 2 * sizeof *plan->steps);
    *plan = (clg_plan){2, 2, .buffers = {{"in", in_bytes}, {"out", out_bytes}}};
    const clg_argument zeros = clg_scratch(plan, out_bytes);
    clg_fill(plan, zeros, 0, out_bytes, 0);
    clg_launch(plan, launch->kernel, launch->global, launch->local, clg_buffer(plan, "in"),
               clg_buffer(plan, "out"), zeros, clg_scratch(plan, out_bytes));
    virtual_fit_to_groups(plan);
    const VgpuRun run = {.plan = plan,
                         .buffers = {{BUFFER_INPUT, in->descriptor, in->offset},
                                     {BUFFER_OUTPUT, out->descriptor, out->offset},
                                     {BUFFER_SCRATCH, -1, 0},
                                     {BUFFER_SCRATCH, -1, 0}},
                         .order = launch->order,
                         .work_limit = VIRTUAL_WORK_LIMIT};
    VgpuOutcome outcome = {0};
    assert_true(vgpu_run(vgpu, &run, &outcome, NULL));
    if (outcome.ending != RUN_FINISHED)
        fail_msg("%s: ending %d on line %d %s", launch->kernel, outcome.ending, outcome.stop.line,
                 outcome.stop.element);
    memcpy(launch->out, out->data, out_bytes);
    return outcome;
}

char *virtual_describe(const VgpuOutcome *outcome)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < outcome->findings->len; i++) {
        g_autoptr(cJSON) json =
            codec_write(&finding_codec, &g_array_index(outcome->findings, Finding, i));
        g_autofree char *line = cJSON_PrintUnformatted(json);
        g_string_append_printf(text, "%s\n", line);
    }
    return g_string_free(text, false);
}
