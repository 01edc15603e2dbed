#include "grade/one_case.h"

#include <string.h>

#include "base/error.h"
#include "grade/build.h"
#include "grade/planning.h"
#include "grade/queue.h"
#include "task/input_file.h"
#include "task/input_sizes.h"

enum {
    USUAL_SIZE = 10,
    MAX_ELEMENTS = 1 << 22,  /* In one buffer. */
    MAX_FREE_SIZE = 1 << 16, /* Of one that no length follows, such as a count of iterations. */
    USUAL_SEED = 1,          /* So that a student sees the same values after each edit. */
};

typedef struct {
    const Context *context;
    const CaseRequest *request;
    clg_shape shape;
    guint64 seed;
    bool replays;
    GArray *problems; /* The one that has the shape. */
    GError *error;
} Choice;

static bool choose_variant(Choice *choice)
{
    const clg_task *task = choice->context->reference->task;
    const char *wanted = choice->request->variant;
    g_autoptr(GString) names = g_string_new(NULL);
    guint64 last = 0;
    for (const clg_shape *shape = task->checked; shape->size[0]; shape++)
        last = MAX(last, shape->variant);
    for (guint64 i = 0; wanted && task->variant_names && i <= last; i++) {
        choice->shape.variant = i;
        if (g_str_equal(task->variant_names[i], wanted))
            return true;
        g_string_append_printf(names, "%s%s", i ? ", " : "", task->variant_names[i]);
    }
    return !wanted || error_set(&choice->error, ERROR_USAGE, "the task has no variant \"%s\"%s%s",
                                wanted, names->len ? ", only " : "", names->str);
}

static void choose_sizes(Choice *choice)
{
    const clg_task *task = choice->context->reference->task;
    const guint64 *sizes = choice->request->sizes;
    clg_shape shape = task->benchmark(GPU_FACTS, sizes[0] ?: USUAL_SIZE);
    for (int i = 0; sizes[1] && i < CLG_MAX_SIZES; i++)
        shape.size[i] = sizes[i] ?: shape.size[i];
    memcpy(choice->shape.size, shape.size, sizeof shape.size);
}

static bool has_sizes(const clg_task *task, const clg_shape *shape, const clg_shape *wanted)
{
    return memcmp(shape->size, wanted->size, sizeof shape->size) == 0 &&
           (!task->variant_names || shape->variant == wanted->variant);
}

static void replay_checked_case(Choice *choice)
{
    const Context *context = choice->context;
    choice->seed = dataset_seed(context->secret, "run", 0);
    for (guint i = 0; i + 2 < context->problems->len; i++) {
        const clg_shape *shape = &g_array_index(context->problems, Problem, i).shape;
        if (!has_sizes(context->reference->task, shape, &choice->shape))
            continue;
        choice->shape = *shape;
        choice->seed = context_case_seed(context, &(JobCase){.number = i}, 0);
        return;
    }
}

/* Before the reference is asked for anything that takes time. */
static bool check_limits(Choice *choice)
{
    const Reference *reference = choice->context->reference;
    const clg_task *task = reference->task;
    for (guint i = 0; i < reference_size_count(task); i++) {
        clg_shape larger = choice->shape;
        larger.size[i] *= 2;
        bool is_free = true;
        for (int b = 0; b < reference->buffer_count; b++) {
            if (task->length(&choice->shape, b) > MAX_ELEMENTS)
                return error_set(&choice->error, ERROR_USAGE,
                                 "at that size %s has more than %d elements, which is run's limit",
                                 task->buffers[b].name, MAX_ELEMENTS);
            is_free &= task->length(&larger, b) == task->length(&choice->shape, b);
        }
        if (is_free && choice->shape.size[i] > MAX_FREE_SIZE)
            return error_set(&choice->error, ERROR_USAGE, "run's limit for %s is %d",
                             task->size_names[i], MAX_FREE_SIZE);
    }
    return true;
}

static void choose_problem(void *data)
{
    Choice *choice = data;
    if (!choose_variant(choice))
        return;
    if (!choice->request->input_path)
        choose_sizes(choice);
    if (!choice->request->input_path && choice->replays)
        replay_checked_case(choice);
    if (check_limits(choice))
        choice->problems = reference_one_problem(choice->context->reference, GPU_FACTS,
                                                 &choice->shape, &choice->error);
}

static bool check_request(const Context *context, const CaseRequest *request, GError **error)
{
    const clg_task *task = context->reference->task;
    const int count = reference_size_count(task);
    if (count < CLG_MAX_SIZES && request->sizes[count]) {
        g_autofree char *names = g_strjoinv(" x ", (char **)task->size_names);
        return error_set(error, ERROR_USAGE, "--size has too many numbers: task %s takes %s",
                         context->task->name, names);
    }
    return !request->input_path || task->input_fault ||
           error_set(error, ERROR_USAGE,
                     "task %s takes no --input, since its reference.c has no input_fault to say "
                     "which inputs are allowed",
                     context->task->name);
}

static bool generate_inputs(Slice *solution, guint64 seed, GError **error)
{
    const Subject *subject = solution->subject;
    g_autoptr(Dataset) dataset = dataset_new(subject->reference, subject->problem, false, error);
    if (!dataset || !dataset_generate(dataset, seed, error))
        return false;
    FOR_BUFFERS (b, subject)
        if (subject_is_input(subject, b))
            memcpy(solution->buffers[b], dataset->regions[b]->data,
                   solution->lengths[b] * sizeof(guint32));
    return true;
}

static bool prepare(OneCase *one_case, Choice *choice, GError **error)
{
    Context *context = one_case->context;
    const char *path = choice->request->input_path;
    g_autoptr(InputFile) file =
        path ? input_file_load(context->reference->task, path, error) : NULL;
    if (file)
        choice->shape = file->shape;
    if ((path && !file) || !reference_guard(choose_problem, choice, error))
        return false;
    if (choice->error) {
        g_propagate_error(error, choice->error);
        return false;
    }
    one_case->problem = g_array_index(choice->problems, Problem, 0);
    g_array_unref(choice->problems);

    Subject *subject = &one_case->subject;
    *subject = (Subject){context->reference, &one_case->problem, false};
    Slice *solution = one_case->solution = subject_is_elementwise(subject)
                                               ? slice_new(subject, subject->problem->lengths[0])
                                               : slice_new_whole(subject, 0);
    for (int b = 0; file && b < context->reference->buffer_count; b++)
        input_file_copy(file, b, solution->buffers[b]);
    return file || generate_inputs(solution, choice->seed, error);
}

static bool examine(OneCase *one_case, const Submission *submission, GError **error)
{
    Grading *grading = grading_new(one_case->context, submission);
    const bool is_too_long =
        queue_has_code(one_case->context->task, submission) &&
        planning_run_one(grading, &one_case->problem) && build_compile(grading) &&
        simulation_observe(grading, one_case->solution, &one_case->observation) ==
            SIMULATED_IN_PART;
    /* No other command takes these inputs, so a review must not offer the seed. */
    g_clear_pointer(&grading->evidence->environment.seed, g_free);
    one_case->evidence = grading_finish(grading);
    return !is_too_long ||
           error_set(error, ERROR_USAGE,
                     "at %s the kernel does more work than the virtual GPU allows, or never ends: "
                     "choose a smaller size",
                     one_case->subject.problem->text);
}

OneCase *one_case_run(const Task *task, const GradeOptions *options, const Submission *submission,
                      const CaseRequest *request, GError **error)
{
    if (task->host) {
        error_set(error, ERROR_USAGE, "run takes kernels, and task %s takes whole programs",
                  task->name);
        return NULL;
    }
    g_autoptr(OneCase) one_case = g_new0(OneCase, 1);
    Choice choice = {.context = one_case->context = context_new(task, options, error),
                     .request = request,
                     .replays = options->seed,
                     .seed = USUAL_SEED};
    const bool ran = choice.context && check_request(choice.context, request, error) &&
                     prepare(one_case, &choice, error) && examine(one_case, submission, error);
    return ran ? g_steal_pointer(&one_case) : NULL;
}

void one_case_free(OneCase *one_case)
{
    g_clear_pointer(&one_case->evidence, evidence_free);
    observation_clear(&one_case->observation);
    g_clear_pointer(&one_case->solution, slice_unref);
    g_clear_pointer(&one_case->context, context_free);
    g_free(one_case);
}
