#include "import/problems.h"

#include <math.h>

#include "base/file.h"
#include "base/text.h"
#include "job/conversion.h"
#include "record/task_binding.h"
#include "sandbox/cleaner.h"

/* The more particular names come first. */
static const KnownProblem problems[] = {
    {"spmv", "(?i)spmv|csr|sparse", 4096, true},
    {"transpose", "(?i)transpos", 256, false},
    {"matmul", "(?i)mat.*mul|gemm", 64, false},
    {"matrix-add", "(?i)(add|plus).*mat|mat.*(add|plus)", 256, false},
    {"prefix-sum", "(?i)prefix(?!.*sort)|^scan|_scan$", 1 << 17, true},
    {"sort", "(?i)sort|radix|merge|bitonic", 1 << 17, true},
    {"sum", "(?i)sum|reduc", 1 << 17, true},
    {"aplusb", "(?i)aplusb|add", 1 << 17, false},
    {NULL, "", 128, false},
};

const KnownProblem *problems_guess(const StarterProgram *program)
{
    const KnownProblem *problem = problems;
    while (!text_has_match(program->target, problem->words))
        problem++;
    for (const KnownProblem *other = problems; !problem->reference && other->reference; other++)
        FOR_EACH (const SourceFile, file, program->kernels)
            problem = !problem->reference &&
                              text_has_match(strrchr(file->path, '/') ?: file->path, other->words)
                          ? other
                          : problem;
    return problem;
}

Task *problems_load_task(const cJSON *json, GError **error)
{
    g_autofree char *folder = cleaner_new_folder(error);
    return folder && json_save(json, file_join(folder, "task.json"), error)
               ? task_load(folder, error)
               : NULL;
}

static Reference *load_reference(const KnownProblem *problem, const char *element)
{
    g_autoptr(cJSON) json = cJSON_Parse("{\"format\": 1, \"name\": \"problem\", \"paths\": "
                                        "[\"kernel.cl\"], \"rubric\": {\"correctness\": 1}}");
    json_set_printf(json, "reference", "builtin:%s", problem->reference);
    if (element)
        json_set_string(json, "element", element);
    g_autoptr(Task) task = problems_load_task(json, NULL);
    g_autofree char *hash = task ? reference_hash(task, NULL) : NULL;
    return hash ? reference_load(task, hash, task->folder, NULL) : NULL;
}

static void measure_range(SolvedProblem *solved, const RecordedCall *input, guint64 bytes)
{
    g_autofree void *data = transfer_data(input, bytes);
    for (guint64 i = 0; data && i < bytes / sizeof(guint32); i++) {
        const double value = *solved->element == 'f'   ? ((const float *)data)[i]
                             : *solved->element == 'i' ? ((const gint32 *)data)[i]
                                                       : (double)((const guint32 *)data)[i];
        solved->low = fmin(solved->low, value);
        solved->high = fmax(solved->high, value);
    }
}

static bool ends_the_work(const Commands *commands, const Pass *pass)
{
    for (guint at = commands->list.count; at-- > 0;)
        if (commands->list.items[at].step->step.kind == CLG_LAUNCH)
            return g_ptr_array_find_with_equal_func(
                pass->kernels, commands->list.items[at].step->step.kernel, g_str_equal, NULL);
    return false;
}

static bool solves(const RecordedRun *recorded, SolvedProblem *solved)
{
    g_autoptr(Reference) reference = load_reference(solved->problem, solved->element);
    if (!reference)
        return false;
    g_autoptr(OwnInputs) own = own_inputs_new(reference, INFINITY);
    g_auto(Passes) passes = passes_find(&recorded->commands, reference, task_binding_find,
                                        &(TaskBinder){reference, .own = own});
    bool is_solved = false;
    FOR_ITEMS (pass, passes.list) {
        const Link *input = pass->binding.links;
        while (input[1].transfer->step.kind != STEP_READ)
            input++;
        /* Data of one value fits too many problems. */
        if (pass->own != OWN_OUTPUT_RIGHT || pass->unread_bytes || pass->answer_upload ||
            input->transfer->step.kind == CLG_FILL)
            continue;
        /* One step of a longer program may be a sum or a sort. */
        is_solved |= ends_the_work(&recorded->commands, pass);
        if (solved->element && conversion_is_copy(input->mode))
            measure_range(solved, input->transfer->call, input->bytes);
    }
    return is_solved;
}

/* Floats that are not negative sort as integers do, so the kernels' own word counts. */
static bool uses_floats(const RecordedRun *recorded)
{
    FOR_ITEMS (command, recorded->commands.list)
        if (command->step->program)
            return text_has_match(command->step->program->creation->text,
                                  "global[\\w\\s]*\\b(float|double)\\d*[\\w\\s]*\\*");
    return false;
}

static SolvedProblem try_forms(const RecordedRun *recorded, const KnownProblem *problem)
{
    static const char *const elements[] = {"float", "uint", "int"};
    for (size_t i = !uses_floats(recorded); problem->reference && i < G_N_ELEMENTS(elements); i++) {
        SolvedProblem solved = {problem, problem->has_forms ? elements[i] : NULL, INFINITY,
                                -INFINITY};
        if (solves(recorded, &solved))
            return solved;
        if (!problem->has_forms)
            break;
    }
    return (SolvedProblem){0};
}

SolvedProblem problems_identify(const RecordedRun *recorded, const KnownProblem *guess)
{
    SolvedProblem solved = try_forms(recorded, guess);
    for (const KnownProblem *problem = problems; !solved.problem && problem->reference; problem++)
        if (problem != guess) {
            solved = try_forms(recorded, problem);
            /* One word of output may match by chance, so the name or plain inputs must agree. */
            solved.problem = solved.element && solved.low >= solved.high ? NULL : solved.problem;
        }
    return solved;
}

bool problems_agree(const RecordedRun *model, const RecordedRun *other, double tolerance)
{
    Model *answers = model->commands.obstacle.kind ? NULL : model_new(&model->commands, tolerance);
    if (!answers)
        return false;
    g_autoptr(Reference) reference = model_reference();
    Passes passes = passes_find(&other->commands, reference, model_find_bindings, answers);
    bool agrees = false;
    FOR_ITEMS (pass, passes.list)
        agrees |= pass->own == OWN_OUTPUT_RIGHT && !pass->plans.items->foreign;
    passes_clear(&passes);
    model_free(answers);
    return agrees;
}
