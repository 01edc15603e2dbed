#include "grade/blame.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "grade/benchmark.h"
#include "grade/pipeline.h"

enum {
    MAX_EXAMINATIONS = 3,
};

/* What went wrong, leaving out whatever a faulty kernel may vary from run to run. */
typedef struct {
    bool exists;
    Stage stage; /* How far plain.cl has to go. */
    int kind;    /* A FailureKind, or -1 without a failure. */
    bool has_right_case;
    bool is_self_evident;
} Charge;

/* A refused plan is our own reading of what the submission asked for, and what the virtual GPU
 * stops does not depend on the machine. */
static const Failure *worker_failure(const Evidence *evidence)
{
    const Failure *failure = evidence->failure;
    return failure && !*failure->refusal.reason && failure->ending == RUN_FINISHED ? failure : NULL;
}

bool blame_needs_proof(const Evidence *evidence)
{
    /* A device that lacks the language has not been asked, so it has not failed. */
    const DeviceTrouble *trouble = evidence->device_trouble;
    return !evidence->fault && (worker_failure(evidence) || evidence_failed_build(evidence) ||
                                (trouble && !g_str_equal(trouble->detail, DEVICE_LACKS_LANGUAGE)));
}

static bool names_a_line(const BuildResult *build)
{
    return g_regex_match_simple("^[^\\s:/]{1,99}:\\d+:\\d+: (fatal )?error: ", build->log,
                                G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

static Charge charge_of(const Context *context, const Evidence *evidence)
{
    const Failure *failure = worker_failure(evidence);
    const BuildResult *build = evidence_failed_build(evidence);
    Charge charge = {blame_needs_proof(evidence), STAGE_CHECK, failure ? (int)failure->kind : -1,
                     .has_right_case = cases_have_right(&evidence->cases)};
    if ((failure && failure->moment == WHILE_PLANNING) ||
        (build && build == evidence->launch_build))
        charge.stage = STAGE_PLAN;
    else if (build)
        charge.stage = STAGE_COMPILE;
    else if (failure && failure->is_at_timed_size)
        charge.stage = STAGE_TIME;
    /* A worker also spins while it waits for a GPU that somebody else is using. */
    charge.is_self_evident = failure ? failure->kind == FAILURE_TIMEOUT && !failure->was_idle &&
                                           !context->device->facts.is_gpu
                                     : !build || names_a_line(build);
    return charge;
}

static bool same_charge(Charge a, Charge b)
{
    return a.exists == b.exists && a.stage == b.stage && a.kind == b.kind &&
           a.has_right_case == b.has_right_case;
}

/* A runner may hold the task's buffers twice, and a plan's scratch beside them. */
static guint64 buffer_bytes(const Context *context)
{
    guint64 elements = 0;
    for (int b = 0; b < context->reference->buffer_count; b++)
        elements += context_timed_problem(context)->lengths[b];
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
    g_autoptr(Tree) tree = tree_new_in_memory();
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        tree_put(tree, files[i][0], g_bytes_new_static(files[i][1], strlen(files[i][1])), NULL);
    return submission_from_tree("control", tree, (const char *[]){files[0][0], NULL});
}

/* Takes code that is known to be right as far as the charge's stage. */
static bool check_control(Inquiry *inquiry, const Charge *charge, GError **error)
{
    if (charge->stage == STAGE_COMPILE && charge->is_self_evident && inquiry->has_compiled)
        return true;
    Context *context = inquiry->context;
    /* A model solution has been through the same machine, and stands for plain.cl. */
    if (context->reference->is_close)
        return true;
    g_autoptr(Grading) control = charge->stage == STAGE_PLAN
                                     ? grading_new_owning(context, idle_launch())
                                     : grading_new_reference(context, "plain.cl", NULL);
    if (!control)
        return error_set(error, ERROR_MACHINE, "the task's own plain.cl cannot be read");
    if (pipeline_run(control, MIN(charge->stage, STAGE_CHECK)) && charge->stage == STAGE_TIME)
        benchmark_try(control);
    if (control->evidence->fault || blame_needs_proof(control->evidence)) {
        g_autofree char *words = text_shorten(evidence_objection(control->evidence), 500);
        return context_check_machine(0, error) &&
               error_set(error, ERROR_MACHINE,
                         "code that is known to be right fails on this machine too (%s). Run "
                         "`clgrade doctor`, and grade again",
                         g_strstrip(words));
    }
    inquiry->has_compiled |= charge->stage >= STAGE_COMPILE;
    return true;
}

/* Examines the submission until two examinations agree, with plain.cl before each. */
static Evidence *find_agreement(Inquiry *inquiry, void *subject, Charge first, GError **error)
{
    Charge charges[MAX_EXAMINATIONS] = {first};
    for (int count = 1; count < MAX_EXAMINATIONS; count++) {
        if (!context_check_machine(buffer_bytes(inquiry->context), error) ||
            !check_control(inquiry, &first, error))
            return NULL;
        g_autoptr(Evidence) evidence = inquiry->examine_again(subject);
        charges[count] = charge_of(inquiry->context, evidence);
        for (int earlier = 0; earlier < count; earlier++)
            if (evidence->fault || same_charge(charges[earlier], charges[count]))
                return g_steal_pointer(&evidence);
    }
    error_set(error, ERROR_MACHINE,
              "%d runs ended in %d different ways, so the cause is not known. Grade again",
              MAX_EXAMINATIONS, MAX_EXAMINATIONS);
    return NULL;
}

Evidence *blame_prove(Inquiry *inquiry, void *subject, Evidence *evidence)
{
    const Charge charge = charge_of(inquiry->context, evidence);
    g_autoptr(GError) error = NULL;
    Evidence *agreed = NULL;
    if (charge.exists && charge.is_self_evident)
        check_control(inquiry, &charge, &error);
    else if (charge.exists)
        agreed = find_agreement(inquiry, subject, charge, &error);
    if (error)
        evidence_set_fault(evidence, error->message);
    if (agreed)
        evidence_free(evidence);
    return agreed ?: evidence;
}
