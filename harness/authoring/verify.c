#include "authoring/verify.h"

#include "authoring/trials.h"
#include "base/list.h"
#include "base/text.h"
#include "review/review.h"

static void grade_trials(Grader *grader, const Task *task, GPtrArray *trials, guint first,
                         guint end)
{
    g_autofree Submission **submissions = g_new(Submission *, end);
    g_autofree Evidence **all = g_new0(Evidence *, end);
    for (guint i = first; i < end; i++)
        submissions[i] = ((Trial *)trials->pdata[i])->submission;
    grader_run_into(grader, submissions + first, end - first, all + first);
    for (guint i = first; i < end; i++) {
        Trial *trial = trials->pdata[i];
        g_autoptr(Evidence) evidence = all[i];
        /* A grader whose plain.cl fails blames the task for everything, and here we want the cause.
         */
        if (trial->kind == TRIAL_PLAIN &&
            (evidence->failure || evidence->binding.signature || evidence_failed_build(evidence) ||
             cases_first_wrong(&evidence->cases)))
            g_clear_pointer(&evidence->fault, g_free);
        trial->result = review_result(task, trial->submission, evidence);
    }
}

static Fairness describe(const Trial *trial, GString *report)
{
    const cJSON *result = trial->result;
    const char *wanted = trial_unmet_expectation(trial);
    const bool is_mutant = trial_is_mutant(trial);
    const bool is_undecided = wanted && json_string_is(result, "verdict", "grader_error");
    const bool fails = wanted && trial->kind != TRIAL_HARMLESS_MUTANT;
    if (is_mutant && !wanted)
        return VERIFY_FAIR;
    g_string_append_printf(report, "  %-6s%-15s%3s  %s%s\n",
                           is_undecided ? "ERROR"
                           : fails      ? "FAIL"
                                        : "ok",
                           json_string(result, "verdict", ""),
                           json_get(result, "score") ? text_score(json_number(result, "score", 0))
                                                     : "-",
                           !is_mutant || is_undecided ? ""
                           : fails                    ? "survivor "
                                                      : "harmless survivor ",
                           trial->label);
    if (!fails && !is_undecided)
        return VERIFY_FAIR;
    g_string_append_printf(report, "        Expected %s.\n", wanted);
    const cJSON *comment = json_first(json_get(result, "comments"));
    if (comment && (is_undecided || !is_mutant)) {
        g_string_append_printf(report, "        %s", json_string(comment, "rule", ""));
        if (json_get(comment, "line"))
            g_string_append_printf(report, ", line %g", json_number(comment, "line", 0));
        g_string_append_printf(report, ": %s\n", json_string(comment, "message", ""));
    }
    return is_undecided ? VERIFY_UNDECIDED : VERIFY_UNFAIR;
}

static void describe_all(const GPtrArray *trials, GString *report, Fairness *fairness)
{
    guint mutants = 0, caught = 0;
    FOR_EACH (const Trial, trial, trials) {
        if (!trial->result)
            continue;
        const Fairness found = describe(trial, report);
        *fairness = MAX(*fairness, found);
        /* One that does not compile has tested nothing. */
        const bool counts =
            trial_is_mutant(trial) && !json_string_is(trial->result, "verdict", "build_error");
        mutants += counts;
        caught += counts && !trial_unmet_expectation(trial);
    }
    if (mutants)
        g_string_append_printf(report, "  Caught %u of %u mutants of plain.cl.\n", caught, mutants);
}

bool verify_task(const Task *task, const GradeOptions *given, GString *report, Fairness *fairness,
                 GError **error)
{
    GradeOptions options = *given;
    options.keep_warm = true;
    options.no_cache = true;
    /* The references are kernels alone, even where students hand in whole programs. */
    Task kernels_only = *task;
    kernels_only.host = NULL;
    g_autoptr(GPtrArray) kernels = trials_of_kernels(task, error);
    g_autoptr(GPtrArray) examples = kernels ? trials_of_examples(task, error) : NULL;
    g_autoptr(Grader) grader = examples ? grader_new(&kernels_only, &options, error) : NULL;
    if (!grader)
        return false;

    grade_trials(grader, &kernels_only, kernels, 0, 1);
    /* Without a plain.cl that gives the right output, nothing else can be graded. */
    const bool goes_on = json_get(((Trial *)kernels->pdata[0])->result, "performance");
    if (goes_on)
        grade_trials(grader, &kernels_only, kernels, 1, kernels->len);
    if (goes_on && examples->len && task->host) {
        g_clear_pointer(&grader, grader_free);
        if (!(grader = grader_new(task, &options, error)))
            return false;
    }
    if (goes_on && examples->len)
        grade_trials(grader, task, examples, 0, examples->len);
    *fairness = VERIFY_FAIR;
    describe_all(kernels, report, fairness);
    describe_all(examples, report, fairness);
    return true;
}
