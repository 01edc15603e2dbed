/* The branch for GPUs of each task's tuned.cl must be right, with no finding, in every order. */
#include <dlfcn.h>

#include "job/plan.h"
#include "task/dataset.h"
#include "tests/support/virtual.h"

typedef void LaunchFunction(clg_plan *plan, const clg_shape *shape, const clg_device *device);

/* Several groups, the last of them partly used. */
static const struct {
    const char *task;
    clg_shape shape;
    const char *option; /* Chooses a branch that only some GPUs take. */
} cases[] = {
    {"aplusb", .shape = {.size = {9001}}},
    {"mandelbrot", .shape = {.size = {70, 37, 40}}},
    {"matmul", .shape = {.size = {130, 140, 37}}},
    {"matrix-add", .shape = {.size = {131, 70}}},
    {"prefix-sum", .shape = {.size = {41003}}},
    {"sort", .shape = {.size = {20011}}},
    {"spmv", .shape = {.size = {1031, 1031, 9001}}},
    {"sum", .shape = {.size = {100003}}},
    {"transpose", .shape = {.size = {131, 70}}},
    {"sort", .shape = {.size = {20011}}, .option = "-DMENDS_ORDER"},
    {"matmul", .shape = {.size = {128, 256, 24}}},
};

static clg_plan *tuned_plan(const Reference *reference, const Problem *problem, const char *task,
                            const char *folder)
{
    g_autoptr(Run) build = run_shell(NULL,
                                     "cc -shared -fPIC -Iharness/job -Iharness/task "
                                     "reference/%1$s/tuned.launch.c -o %2$s/%1$s.so",
                                     task, folder);
    assert_int_equal(build->status, 0);
    g_autofree char *path = g_strdup_printf("%s/%s.so", folder, task);
    LaunchFunction *launch = dlsym(dlopen(path, RTLD_NOW), "launch");
    g_autoptr(clg_plan) blank = plan_blank(reference, problem);
    g_autoptr(clg_plan) plan = plan_with_room(blank);
    launch(plan, &problem->shape, GPU_FACTS);
    virtual_fit_to_groups(plan);
    return g_steal_pointer(&plan);
}

static void assert_right(Vgpu *vgpu, const clg_plan *plan, Dataset *dataset, RunOrder order)
{
    const Reference *reference = dataset->subject.reference;
    VgpuRun run = {.plan = plan, .order = order, .work_limit = VIRTUAL_WORK_LIMIT};
    for (int i = 0; i < CLG_MAX_BUFFERS; i++) {
        run.buffers[i] = (VgpuBuffer){BUFFER_SCRATCH, -1, 0};
        if (i < reference->buffer_count)
            run.buffers[i] =
                (VgpuBuffer){subject_is_input(&dataset->subject, i) ? BUFFER_INPUT : BUFFER_OUTPUT,
                             dataset->regions[i]->descriptor, dataset->regions[i]->offset};
    }
    assert_true(dataset_generate(dataset, order, NULL));
    g_auto(VgpuOutcome) outcome = {0};
    assert_true(vgpu_run(vgpu, &run, &outcome, NULL));
    g_autofree char *findings = virtual_describe(&outcome);
    assert_string_equal(findings, "");
    assert_int_equal(outcome.ending, RUN_FINISHED);
    CaseResult found = {0};
    assert_true(dataset_check(dataset, &found, NULL));
    assert_string_equal(found.wrong.first.buffer, "");
    assert_string_equal(found.changed_input.buffer, "");
    assert_string_equal(found.overrun.buffer, "");
}

static void test_tuned(void **state)
{
    const __typeof__(*cases) *trial = *state;
    g_autoptr(Folder) folder = folder_new();
    g_autoptr(Task) task = task_load(trial->task, NULL);
    g_autofree char *hash = reference_hash(task, NULL), *source = NULL;
    g_autoptr(Reference) reference = reference_load(task, hash, folder, NULL);
    g_autoptr(GArray) problems = reference_one_problem(reference, GPU_FACTS, &trial->shape, NULL);
    const Problem *problem = &g_array_index(problems, Problem, 0);
    g_autoptr(clg_plan) plan = tuned_plan(reference, problem, trial->task, folder);
    g_autofree char *path = g_strdup_printf("reference/%s/tuned.cl", trial->task);
    assert_true(g_file_get_contents(path, &source, NULL, NULL));
    if (trial->option)
        clg_option(plan, trial->option);
    Vgpu *vgpu = virtual_compile(source, plan->options, NULL);
    g_autoptr(Dataset) dataset = dataset_new(reference, problem, false, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(virtual_orders); i++)
        assert_right(vgpu, plan, dataset, virtual_orders[i]);
}

int main(void)
{
    struct CMUnitTest tests[G_N_ELEMENTS(cases)];
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        tests[i] =
            (struct CMUnitTest){cases[i].task, test_tuned, .initial_state = (void *)&cases[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
