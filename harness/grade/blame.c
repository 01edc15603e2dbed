#include "grade/blame.h"

#include <string.h>

#include "base/error.h"
#include "base/parallel.h"
#include "base/shortage.h"
#include "base/text.h"
#include "grade/planning.h"

enum {
    MAX_EXAMINATIONS = 3,
    /* A compiler with its tools, a simulator, and a runner with a thread for each core. */
    TASKS = 32,
    TASKS_PER_CORE = 2,
};

/* How far plain.cl has to go. */
typedef enum {
    STAGE_NONE,
    STAGE_PLAN,
    STAGE_COMPILE,
    STAGE_CASES,
    STAGE_BENCHMARK,
} Stage;

/* What went wrong, leaving out whatever a faulty kernel may vary from run to run. */
typedef struct {
    Stage stage;
    const char *kind; /* Of the failure; NULL if there was none. */
    bool has_right_case;
    bool is_self_evident;
} Charge;

static const cJSON *failed_build(const cJSON *evidence)
{
    const cJSON *launch = json_get(evidence, "launch_build");
    if (launch && !json_flag(launch, "built"))
        return launch;
    JSON_FOREACH (build, json_get(evidence, "builds"))
        if (!json_flag(build, "built"))
            return build;
    return NULL;
}

/* A refused plan is our own reading of what the submission asked for, and what the virtual GPU
 * stops does not depend on the machine. */
static const cJSON *worker_failure(const cJSON *evidence)
{
    const cJSON *failure = json_get(evidence, "failure");
    return json_get(failure, "refusal") || json_get(failure, "stop") ? NULL : failure;
}

bool blame_needs_proof(const cJSON *evidence)
{
    return !json_get(evidence, "fault") && (worker_failure(evidence) || failed_build(evidence) ||
                                            json_get(evidence, "device_trouble"));
}

static bool names_a_line(const cJSON *build)
{
    return g_regex_match_simple("^[^\\s:/]{1,99}:\\d+:\\d+: (fatal )?error: ",
                                json_string(build, "log", ""), G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

static Stage stage_of(const Context *context, const cJSON *evidence)
{
    const cJSON *failure = worker_failure(evidence), *build = failed_build(evidence);
    if (!blame_needs_proof(evidence))
        return STAGE_NONE;
    if (json_string_is(failure, "stage", "plan") ||
        (build && build == json_get(evidence, "launch_build")))
        return STAGE_PLAN;
    if (build)
        return STAGE_COMPILE;
    return json_string_is(failure, "shape",
                          context_problem(context, context_benchmark_index(context))->text)
               ? STAGE_BENCHMARK
               : STAGE_CASES;
}

static Charge charge_of(const Context *context, const cJSON *evidence)
{
    const cJSON *failure = worker_failure(evidence), *build = failed_build(evidence);
    Charge charge = {.stage = stage_of(context, evidence),
                     .kind = json_string(failure, "kind", NULL)};
    JSON_FOREACH (found, json_get(evidence, "cases"))
        charge.has_right_case |= json_flag(found, "right");
    /* A worker also spins while it waits for a GPU that somebody else is using. */
    const bool computed_too_long = json_string_is(failure, "kind", "timeout") &&
                                   !json_flag(failure, "was_idle") &&
                                   !context->device->facts.is_gpu;
    charge.is_self_evident = failure ? computed_too_long : !build || names_a_line(build);
    return charge;
}

static bool same_charge(const Charge *a, const Charge *b)
{
    return a->stage == b->stage && g_strcmp0(a->kind, b->kind) == 0 &&
           a->has_right_case == b->has_right_case;
}

const char *blame_objection(const cJSON *evidence)
{
    if (json_get(evidence, "fault"))
        return json_string(evidence, "fault", "");
    if (json_get(evidence, "failure"))
        return json_string(json_get(evidence, "failure"), "detail", "");
    if (json_get(evidence, "device_trouble"))
        return json_string(json_get(evidence, "device_trouble"), "detail", "");
    if (failed_build(evidence))
        return json_string(failed_build(evidence), "log", "");
    return json_get(evidence, "cases") ? "wrong output" : "not the kernels that the plan launches";
}

bool blame_check_machine(guint64 buffer_bytes, GError **error)
{
    const Needs needs = {WORKER_MEMORY_BYTES + buffer_bytes, PROCESS_MAX_FILE_BYTES,
                         PROCESS_MAX_FILE_BYTES, TASKS + TASKS_PER_CORE * parallel_cores()};
    return shortage_check(&needs, error);
}

/* A runner may hold the task's buffers twice, and a plan's scratch beside them. */
static guint64 buffer_bytes(const Context *context)
{
    guint64 elements = 0;
    for (int b = 0; b < context->reference->buffer_count; b++)
        elements += context_problem(context, context_benchmark_index(context))->lengths[b];
    return 4 * elements * sizeof(guint32);
}

/* A task need not have a launch.c of its own, so this one asks for nothing. Its plan is refused,
 * but only after it has been built, loaded and called. */
static Submission *idle_launch(void)
{
    static const char *const files[][2] = {
        {"kernel.cl", "kernel void idle(void) {}\n"},
        {"launch.c", "void launch(clg_plan *p, const clg_shape *s, const clg_device *d) {}\n"},
    };
    GHashTable *table =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        g_hash_table_insert(table, g_strdup(files[i][0]),
                            g_bytes_new_static(files[i][1], strlen(files[i][1])));
    g_autoptr(Tree) tree = tree_from_memory(table);
    return submission_from_tree("control", tree, (const char *[]){files[0][0], NULL});
}

/* The evidence of known-good code at that stage. */
static cJSON *examine_control(Pipeline *pipeline, Stage stage)
{
    g_autofree char *path =
        g_build_filename(pipeline->context->task->reference_folder, "plain.cl", NULL);
    g_autoptr(Submission) submission =
        stage == STAGE_PLAN ? idle_launch()
                            : submission_from_file("plain.cl", path, (const char *[]){NULL});
    g_autoptr(Grading) control = grading_new(pipeline->context, submission);
    control->only_compiles = stage == STAGE_COMPILE;
    if (submission->state != SUBMISSION_READY)
        json_set_string(control->evidence, "fault", submission->problem);
    else if (stage == STAGE_PLAN)
        planning_run(control);
    else
        pipeline_examine_one(control);
    if (stage == STAGE_BENCHMARK && pipeline->benchmark && grading_is_sound(control))
        benchmark_try(pipeline->benchmark, control);
    return g_steal_pointer(&control->evidence);
}

static bool check_control(Inquiry *inquiry, const Charge *charge, GError **error)
{
    if (charge->stage == STAGE_COMPILE && charge->is_self_evident && inquiry->has_compiled)
        return true;
    g_autoptr(cJSON) control = examine_control(inquiry->pipeline, charge->stage);
    if (json_get(control, "fault") || blame_needs_proof(control)) {
        g_autofree char *words = text_shorten(blame_objection(control), 500);
        return blame_check_machine(0, error) &&
               error_set(error, ERROR_MACHINE,
                         "code that is known to be right fails on this machine too (%s). Run "
                         "`clgrade doctor`, and grade again",
                         g_strstrip(words));
    }
    inquiry->has_compiled |= charge->stage >= STAGE_COMPILE;
    return true;
}

/* Examines the submission until two examinations agree, with plain.cl before each. */
static cJSON *find_agreement(Inquiry *inquiry, const void *subject, GPtrArray *examinations,
                             GError **error)
{
    const Context *context = inquiry->pipeline->context;
    const Charge first = charge_of(context, examinations->pdata[0]);
    while (examinations->len < MAX_EXAMINATIONS) {
        if (!blame_check_machine(buffer_bytes(context), error) ||
            !check_control(inquiry, &first, error))
            return NULL;
        cJSON *evidence = inquiry->examine_again(inquiry->pipeline, subject);
        const Charge charge = charge_of(context, evidence);
        bool is_final = json_get(evidence, "fault");
        for (guint i = 0; i < examinations->len; i++) {
            const Charge earlier = charge_of(context, examinations->pdata[i]);
            is_final |= same_charge(&charge, &earlier);
        }
        if (is_final)
            return evidence;
        g_ptr_array_add(examinations, evidence);
    }
    error_set(error, ERROR_MACHINE,
              "%d runs ended in %d different ways, so the cause is not known. Grade again",
              MAX_EXAMINATIONS, MAX_EXAMINATIONS);
    return NULL;
}

cJSON *blame_prove(Inquiry *inquiry, const void *subject, cJSON *evidence)
{
    const Charge charge = charge_of(inquiry->pipeline->context, evidence);
    if (charge.stage == STAGE_NONE)
        return evidence;
    g_autoptr(GPtrArray) examinations =
        g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
    g_ptr_array_add(examinations, evidence);
    g_autoptr(GError) error = NULL;
    if (charge.is_self_evident) {
        check_control(inquiry, &charge, &error);
    } else {
        cJSON *agreed = find_agreement(inquiry, subject, examinations, &error);
        if (agreed)
            return agreed;
    }
    if (error)
        json_set_string(evidence, "fault", error->message);
    return g_ptr_array_steal_index(examinations, 0);
}
